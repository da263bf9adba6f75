#include "pagerank/blocks/block_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pagerank/kept.hpp"
#include "pagerank/sweep_corrector.hpp"

namespace valuerank {
namespace {

using Effort = SparseElimination::Effort;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double slack = 1 + 1e-6;  // For the rounding in a horizon.

// Collective. Infinite where an entry is not a number.
double largest_magnitude(const System& system, std::span<const double> values) {
  double largest = 0;
  for (Index i = 0; i < system.owned(); ++i) {
    if (system.equation().is_active(i))
      largest = std::isnan(values[i]) ? infinity : std::max(largest, std::abs(values[i]));
  }
  return system.communicator().max(largest);
}

}  // namespace

BlockSolver::BlockSolver(const Block& block, std::span<const std::uint8_t> active,
                         const SolverOptions& options, WorkMeter& meter, Stage first, Stage last)
    : block_(block),
      options_(options),
      meter_(meter),
      system_(block.system(active)),
      stage_(first) {
  const bool small = block.states() <= options.tuning.eliminated_states;
  if (small && elimination(Effort::modest) != nullptr) return;
  if (automatic()) {
    for (auto k = static_cast<int>(first); k <= static_cast<int>(last); ++k)
      untried_.push_back(static_cast<Stage>(k));
    enter(first == Stage::sweeps && last >= Stage::mesh_levels ? suited_stage() : first);
  } else {
    refiner_.emplace(system_, options);
  }
}

void BlockSolver::use(std::unique_ptr<Corrector> corrector) {
  find_horizon();
  refiner_.emplace(system_, options_, std::move(corrector));
  elimination_.reset();
}

const SparseElimination* BlockSolver::elimination(std::optional<Effort> effort) {
  if (elimination_ || effort <= refused_) return elimination_.get();
  if (auto found = SparseElimination::of(system_, effort.value_or(Effort::modest), options_.tuning,
                                         meter_)) {
    elimination_ = std::make_shared<SparseElimination>(std::move(*found));
    refiner_.emplace(system_, options_, make_elimination_corrector(elimination_));
  } else {
    refused_ = effort;
  }
  return elimination_.get();
}

// Where the exits are everywhere, sweeps are quick on any shape.
BlockSolver::Stage BlockSolver::suited_stage() const {
  constexpr double frequent_exits = 1e-3;
  const double exits =
      system_.communicator().sum(std::reduce(block_.exits.begin(), block_.exits.end()));
  const Count fixed = block_.states() - system_.active_states();
  // One exit is rare however small the block is.
  if (exits + static_cast<double>(fixed) > 4 + frequent_exits * block_.states())
    return Stage::sweeps;
  const Shape shape = shape_of(system_);
  if (shape == Shape::thin) return Stage::modest_elimination;
  return calls_for_multigrid(shape, block_.states()) ? Stage::mesh_levels : Stage::sweeps;
}

void BlockSolver::enter(Stage stage) {
  std::erase(untried_, stage_ = stage);
  refiner_.reset();
  levels_.reset();
  if (stage == Stage::sweeps || stage == Stage::multigrid) {
    const Means means = stage == Stage::sweeps ? Means::sweeps : Means::beyond_sweeps;
    refiner_.emplace(system_, options_, make_sweep_corrector(system_, options_.tuning, means));
  } else if (stage == Stage::mesh_levels) {
    if (is_mesh_like(system_)) levels_ = make_levels(system_, meter_);
    if (levels_) refiner_.emplace(system_, options_, make_mesh_corrector(system_, levels_));
  } else {
    elimination(stage == Stage::modest_elimination ? Effort::modest : Effort::utmost);
  }
}

bool BlockSolver::advance() {
  if (elimination_ || untried_.empty()) return false;
  enter(untried_.front());
  return true;
}

bool BlockSolver::find_horizon() {
  if (horizon_known_ || (std::exchange(horizon_sought_, true) && !elimination_))
    return horizon_known_;
  const Untraced untraced(meter_);
  // The search is part of the proof and not of the method, so a slow method is spared it.
  if (!automatic() && !elimination_ && options_.method != Method::petsc) {
    const SolverOptions tuned = automatic_like(options_);
    BlockSolver scout(block_, system_.equation().active, tuned, meter_);
    scout.find_horizon();
    inherit_horizon(scout);
    return horizon_known_;
  }
  const double least_exit =
      system_.communicator().min(block_.owned() == 0 ? 1 : std::ranges::min(block_.exits));
  system_.set_horizon(slack / least_exit);
  if (least_exit >= 1e-3) return horizon_known_ = true;

  Buffer<double> jumps(block_.owned(), 0);
  const Kept kept(meter_.checkpoint(), "horizon", jumps);
  if (kept.restored()) clear_fixed(jumps);
  do {
    // What was restored may be the work of a later stage.
    if (!kept.restored()) std::ranges::fill(jumps, 0);
    horizon_known_ = find_horizon_from(jumps);
    kept.settle();
  } while (!horizon_known_ && advance());
  return horizon_known_;
}

void BlockSolver::clear_fixed(std::span<double> x) const {
  for (Index i = 0; i < block_.owned(); ++i) {
    if (!system_.equation().is_active(i)) x[i] = 0;
  }
}

bool BlockSolver::find_horizon_from(std::span<double> jumps) {
  const Buffer<double> ones(block_.owned(), 1);
  double doubt = 0;
  if (elimination_) {
    doubt = by_elimination(ones, jumps, {}).error_bound;
  } else {
    // If (I - moves)·h is at least 1 - R everywhere, the true numbers are at most h/(1 - R).
    constexpr double residual = 0.25;
    if (!by_refinement(ones, jumps, Goal::of_norm(residual)).converged) return false;
    doubt = largest_magnitude(system_, jumps) * residual / (1 - residual);
  }
  system_.set_horizon(slack * (largest_magnitude(system_, jumps) + doubt));
  return system_.leak() > 0;
}

Outcome BlockSolver::by_refinement(std::span<const double> b, std::span<double> x,
                                   const Goal& goal) {
  if (!refiner_ || !meter_.allows(system_.active_entries())) {
    return {false, infinity, infinity, 0, refiner_ ? Obstacle::work_limit : Obstacle::no_progress};
  }
  Iterate iterate(system_, b, x, goal, meter_);
  const Outcome outcome = refiner_->run(iterate);
  if (std::isfinite(outcome.residual)) return outcome;
  for (Index i = 0; i < block_.owned(); ++i) {
    if (system_.equation().is_active(i)) x[i] = 0;
  }
  return outcome;
}

Buffer<double> BlockSolver::with_fixed(std::span<const double> b, std::span<const double> x) const {
  Buffer<double> known(x.size());
  for (Index i = 0; i < block_.owned(); ++i)
    known[i] = system_.equation().is_active(i) ? b[i] : x[i];
  return known;
}

double BlockSolver::substitute(std::span<const double> known, std::span<double> x) const {
  Buffer<Extended> entries(known.begin(), known.end());
  elimination_->solve(entries);
  std::ranges::transform(entries, x.begin(), [](Extended entry) { return entry.rounded(); });
  return largest_magnitude(system_, x);
}

Outcome BlockSolver::by_elimination(std::span<const double> b, std::span<double> x,
                                    const Goal& goal) {
  Buffer<double> known = with_fixed(b, x);
  const double size = substitute(known, x);

  const auto has = [&](auto sign) {
    return system_.communicator().any(std::ranges::any_of(known, sign));
  };
  double uncancelled = size;
  if (has([](double entry) { return entry < 0; }) && has([](double entry) { return entry > 0; })) {
    for (double& entry : known) entry = std::abs(entry);
    uncancelled = substitute(known, known);
  }
  const double bound =
      elimination_->roundings() * unit_roundoff * uncancelled + (size > 0 ? underflow : 0);
  const bool met = !goal.plain_norm && !goal.residual_tolerance &&
                   bound <= goal.tolerance * std::max(size - bound, goal.least_size);
  return {met, bound};
}

Outcome BlockSolver::polish(std::span<const double> b, std::span<double> x, const Goal& goal,
                            Outcome eliminated) {
  // A residual is no better than the rounding of x, and a far horizon magnifies that.
  const bool on_residual = goal.plain_norm || goal.residual_tolerance;
  const bool attainable = goal.tolerance > 20 * unit_roundoff;
  if (!(on_residual || attainable) || !find_horizon() || system_.leak() < unit_roundoff)
    return eliminated;
  Buffer<double> polished(x.begin(), x.end());
  const Outcome outcome = by_refinement(b, polished, goal);
  if (!on_residual && !(outcome.error_bound < eliminated.error_bound)) return eliminated;
  std::ranges::copy(polished, x.begin());
  return outcome;
}

Outcome BlockSolver::solve(std::span<const double> b, std::span<double> x, const Goal& goal) {
  const bool needs_horizon = !goal.plain_norm || !automatic();
  if (!elimination_ && needs_horizon && !find_horizon() && !elimination_) {
    const bool spent = !meter_.allows(8 * system_.active_entries());
    return {false, infinity, infinity, 0, spent ? Obstacle::work_limit : Obstacle::no_progress};
  }
  Outcome best{false, infinity, infinity, 0, Obstacle::no_progress};
  do {
    if (elimination_) {
      const Outcome outcome = by_elimination(b, x, goal);
      return outcome.converged ? outcome : polish(b, x, goal, outcome);
    }
    if (refiner_) best = by_refinement(b, x, goal);
    const bool at_floor = best.obstacle == Obstacle::rounding && !is_stiff();
    if (best.converged || best.obstacle == Obstacle::work_limit || at_floor) break;
  } while (advance());
  return best;
}

bool BlockSolver::approximate(std::span<const double> b, std::span<double> x, double norm) {
  if (!automatic() && !elimination_ && !find_horizon()) return false;
  do {
    if (elimination_) return std::isfinite(substitute(with_fixed(b, x), x));
    const Outcome outcome = by_refinement(b, x, Goal::of_norm(norm));
    if (outcome.converged || outcome.obstacle != Obstacle::no_progress) return outcome.converged;
  } while (advance());
  return false;
}

void BlockSolver::correct(std::span<const double> b, std::span<double> x, double norm) {
  if (!refiner_) return;
  Iterate iterate(system_, b, x, Goal::of_norm(norm), meter_);
  refiner_->correct(iterate, norm);
}

double BlockSolver::bound_solution(std::span<const double> b, double enough) {
  if (!find_horizon()) return infinity;
  const double crude = largest_magnitude(system_, b) / system_.leak();
  if (crude <= enough) return crude;
  Buffer<double> x(b.size(), 0);
  const Kept kept(meter_.checkpoint(), "bound", x);
  if (kept.restored()) clear_fixed(x);
  const double doubt = solve(b, x, {0.25, {}}).error_bound;
  kept.settle();
  return std::min(crude, largest_magnitude(system_, x) + doubt);
}

}  // namespace valuerank
