#include <cmath>

#include "pagerank/blocks/block_solver.hpp"
#include "reversal/communities.hpp"
#include "reversal/distribution.hpp"
#include "reversal/structure.hpp"
#include "reversal/walker.hpp"

namespace valuerank {
namespace {

using Effort = SparseElimination::Effort;
using Stage = BlockSolver::Stage;

// The ways to μ. Each returns whether it has met the tolerance, and leaves the best so far.
class Ways {
 public:
  Ways(const Block& closed, std::span<const double> start, const SolverOptions& options,
       WorkMeter& meter)
      : block_(closed),
        start_(start),
        options_(options),
        meter_(meter),
        best_{Buffer<double>(closed.owned(), 1.0 / closed.states()),
              {false, 2, 0, 0, Obstacle::no_progress}} {}

  Distribution take() && {
    if (!meter_.allows(8 * block_.moves.entries())) best_.outcome.obstacle = Obstacle::work_limit;
    return std::move(best_);
  }

  bool if_small() {
    return block_.states() <= options_.tuning.eliminated_states && by_elimination(Effort::modest);
  }

  bool if_thin() { return shape() == Shape::thin && by_elimination(Effort::modest); }
  bool if_wide_mesh() { return calls_for_multigrid(shape(), block_.states()) && if_mesh(); }

  bool by_elimination(Effort effort) {
    if (std::exchange(eliminated_with_, effort) == effort) return false;
    const auto elimination =
        SparseElimination::of(block_.system(), effort, options_.tuning, meter_);
    // Dividing by the sum can double a relative error.
    return elimination &&
           offer(from_flows(elimination->balance()),
                 with_roundings(0, 2 * elimination->roundings(), options_.tolerance));
  }

  // The flows are exactly stationary for a chain whose rows are off by their defects.
  bool if_reversible() {
    const Count entries = block_.moves.entries();
    if (!meter_.allows(entries) || !may_be_reversible(block_.moves)) return false;
    std::optional<DetailedBalance> balance = detailed_balance(block_.moves, inflows());
    if (!balance) return false;
    meter_.add(entries);
    const double roundings = 4 * balance->total_defect / unit_roundoff + input_roundings();
    Outcome outcome = with_roundings(0, roundings, options_.tolerance);
    if (!outcome.converged || outcome.bound_kind != BoundKind::proved) {
      // Defects beyond rounding may all have one sign, and then add up along the way.
      const double excess = std::max(balance->greatest_defect - 4 * unit_roundoff, 0.0);
      outcome = with_roundings(2 * excess * static_cast<double>(tree_depth(block_.moves)),
                               roundings, options_.tolerance);
    }
    if (offer(from_flows(std::move(balance->flows)), outcome)) return true;
    start_ = balanced_ = best_.values;
    return false;
  }

  bool roughly(Means means) {
    if (!affords_flows()) return false;
    flows().allow(means);
    // Flows from a checkpoint have gained their first digits already.
    const double wanted = flows().resumed() ? 1e-7 : 0;
    const bool balanced = flows().balance(std::clamp(flows().imbalance() * 1e-4, wanted, 1e-4));
    if (best_.outcome.error_bound >= 2) best_.values = flows().distribution();
    return balanced;
  }

  // With one state's flow held fixed, the error is the residual's spread until it reaches that
  // state.
  bool by_iteration(Means means) {
    if (options_.residual_tolerance && affords_flows()) {
      flows().allow(means);
      if (!flows().balance(*options_.residual_tolerance * flows().steps_per_jump())) return false;
    } else if (!roughly(means)) {
      return false;
    }
    const Buffer<std::uint8_t> others = all_but_heaviest(
        block_.communicator(), Buffer<double>(flows().values().begin(), flows().values().end()));
    // If the chain mixes fast the flows can be finished first, and their sweeps then make room for
    // those of the waits.
    if (means == Means::sweeps && options_.method == Method::automatic &&
        balance_for(wait_if_mixing()))
      flows().allow(means);
    return finish(longest_wait(others, means));
  }

  // The waits for a state, and the flows when that state's is held fixed, solve a system and its
  // transpose, so one set of levels serves both.
  bool if_mesh() {
    if (shape() == Shape::tangled || std::exchange(tried_levels_, true) || !affords_flows() ||
        options_.residual_tolerance)
      return false;
    const Buffer<std::uint8_t> others =
        all_but_heaviest(block_.communicator(), visits_of_walk(block_, shape()));
    BlockSolver solver(block_, others, options_, meter_, Stage::mesh_levels, Stage::mesh_levels);
    // A crude bound is soon made up for by one more cycle for the flows.
    const double wait = longest_wait(solver, options_.tolerance * 1e16);
    if (!std::isfinite(wait) || !affords_flows()) return false;
    Buffer<double> start(start_.begin(), start_.end());
    // From an even start, the correction would have to cancel nearly all of it.
    if (!block_.communicator().any(std::ranges::any_of(start, [](double x) { return x > 0; }))) {
      start.resize(others.size());
      std::ranges::transform(others, start.begin(), std::logical_not());
    }
    flows_.emplace(block_, inflows(), start, options_, meter_).use(solver.transposed_corrector());
    const bool met = flows().balance(1e-3) && finish(wait);
    flows_.reset();
    return met;
  }

  // Returns false where the flows have stopped gaining.
  bool balance_for(double wait) {
    // The magnification changes with the flows, much so where they first overrate a sticky state.
    while (!options_.residual_tolerance) {
      const double wanted = 0.7 * options_.tolerance / magnification(wait);
      if (!(wanted > 2 * flows().rounding()) || flows().imbalance() <= wanted) break;
      if (!flows().balance(wanted)) return false;
    }
    return true;
  }

  // From anywhere, the heaviest state is then hit about as soon as it is returned to.
  double wait_if_mixing() {
    std::array<double, 2> greatest{};
    auto& [flow, steps] = greatest;
    for (Index i = 0; i < block_.owned(); ++i)
      greatest = {std::max(flow, static_cast<double>(flows().values()[i])),
                  std::max(steps, 1 / block_.rates[i])};
    block_.communicator().max_each<double>(greatest);
    return 2 * steps / flow;
  }

  bool finish(double wait) {
    balance_for(wait);
    const Outcome outcome = with_roundings(magnification(wait) * flows().imbalance(),
                                           input_roundings(), options_.tolerance);
    return offer(flows().distribution(), outcome) || options_.residual_tolerance;
  }

  // With one closed part it serves only to set the masses of the rarely visited states.
  bool by_communities(Index least_closed) {
    constexpr int most_rounds = 100;
    if (aggregated_ || !affords_flows()) return false;
    // An attempt on the whole may have left a community all but empty.
    flows_.reset();
    start_ = {};
    flows().balance(1e-6);
    const std::optional<Communities> parts = Communities::of(block_, flows(), least_closed);
    if (!parts) return false;
    aggregated_ = true;
    const double wait = longest_wait(parts->all_but_centres(flows()), Means::all);
    if (!std::isfinite(wait)) return false;

    // Between rounds only the weak moves are out of balance, which may be all that can be had.
    double moved = 2;
    for (int round = 0, failures = 0; round < most_rounds && failures < 4 && affords_flows();
         ++round) {
      const Communities::Change change = parts->rebalance(flows(), options_, meter_);
      const double before = std::exchange(moved, change.moved);
      const double doubt = magnification(wait) * flows().imbalance() + change.doubt;
      if (Outcome outcome = with_roundings(doubt + 2 * (moved + before), 0, options_.tolerance);
          outcome.converged) {
        outcome.bound_kind = BoundKind::estimated;
        return offer(flows().distribution(), outcome);
      }
      const double imbalance = flows().imbalance();
      const bool balanced =
          flows().balance(imbalance * std::max(options_.tolerance / 16 / doubt, 1e-5));
      if (moved < before / 2 ||
          (balanced && (flows().imbalance() < imbalance / 2 || doubt < options_.tolerance / 4))) {
        failures = 0;
      } else {
        flows().allow(++failures == 1 ? Means::sweeps : Means::beyond_sweeps);
      }
    }
    return false;
  }

 private:
  Shape shape() { return shape_ ? *shape_ : shape_.emplace(shape_of(block_.system())); }
  const Moves& inflows() {
    return inflows_ ? *inflows_ : inflows_.emplace(block_.moves.transposed());
  }
  Flows& flows() {
    return flows_ ? *flows_ : flows_.emplace(block_, inflows(), start_, options_, meter_);
  }

  [[nodiscard]] bool affords_flows() const { return meter_.allows(4 * block_.moves.entries()); }

  // Each row's weights have been rounded twice.
  [[nodiscard]] double input_roundings() const { return 8.0 * block_.states(); }

  [[nodiscard]] Buffer<double> from_flows(Buffer<Extended> flows) const {
    for (Index i = 0; i < block_.owned(); ++i) flows[i] /= block_.rates[i];
    return normalized(block_.communicator(), flows);
  }

  // How much greater the error of the distribution can be than the imbalance of the flows.
  double magnification(double wait) { return 2 * wait / flows().steps_per_jump(); }

  // A bound on the expected steps from any state to an unmarked one.
  double longest_wait(const Buffer<std::uint8_t>& others, Means means) {
    const SolverOptions tuned = automatic_like(options_);
    BlockSolver solver(block_, others, tuned, meter_,
                       means == Means::beyond_sweeps ? Stage::mesh_levels : Stage::sweeps,
                       means == Means::sweeps && options_.method == Method::automatic
                           ? Stage::sweeps
                           : Stage::multigrid);
    return longest_wait(solver, options_.tolerance * 1e16 * flows().steps_per_jump());
  }

  double longest_wait(BlockSolver& solver, double enough) {
    const Untraced untraced(meter_);
    Buffer<double> waits(block_.owned());
    for (Index i = 0; i < block_.owned(); ++i) waits[i] = 1 / block_.rates[i];
    return solver.bound_solution(waits, enough);
  }

  bool offer(Buffer<double> values, const Outcome& outcome) {
    if (outcome.converged || outcome.error_bound <= best_.outcome.error_bound)
      best_ = {std::move(values), outcome};
    return outcome.converged;
  }

  const Block& block_;
  std::span<const double> start_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  Distribution best_;
  Buffer<double> balanced_;  // A start that must outlive `best_`.
  std::optional<Moves> inflows_;
  std::optional<Flows> flows_;
  std::optional<Shape> shape_;
  std::optional<Effort> eliminated_with_;
  bool aggregated_ = false, tried_levels_ = false;
};

}  // namespace

Distribution stationary_distribution(const Block& closed, std::span<const double> start,
                                     const SolverOptions& options, WorkMeter& meter) {
  Ways ways(closed, start, options, meter);
  const auto solved = [&] {
    if (ways.if_small()) return true;
    if (options.method != Method::automatic)
      return ways.by_iteration(Means::sweeps) || ways.by_communities(1);
    return ways.if_reversible() || ways.if_thin() || ways.if_wide_mesh() ||
           ways.by_iteration(Means::sweeps) || ways.by_elimination(Effort::modest) ||
           ways.if_mesh() || ways.by_communities(2) || ways.by_iteration(Means::beyond_sweeps) ||
           ways.by_communities(1) || ways.by_elimination(Effort::utmost);
  };
  solved();
  return std::move(ways).take();
}

std::optional<Distribution> reversible_distribution(const Block& closed,
                                                    const SolverOptions& options,
                                                    WorkMeter& meter) {
  Ways ways(closed, {}, options, meter);
  if (!ways.if_reversible()) return {};
  Distribution found = std::move(ways).take();
  if (found.outcome.bound_kind != BoundKind::proved) return {};
  return found;
}

Buffer<double> rough_stationary(const Block& closed, const Tuning& tuning, WorkMeter& meter) {
  SolverOptions options;
  options.tuning = tuning;
  options.tolerance = 0.1;
  const Untraced untraced(meter);
  Ways ways(closed, {}, options, meter);
  const auto guessed = [&] {
    return ways.if_small() || ways.if_reversible() || ways.if_thin() ||
           ways.roughly(Means::sweeps) || ways.by_elimination(Effort::modest) || ways.if_mesh() ||
           ways.roughly(Means::beyond_sweeps);
  };
  guessed();
  return std::move(ways).take().values;
}

}  // namespace valuerank
