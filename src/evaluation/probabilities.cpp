#include "evaluation/probabilities.hpp"

#include <algorithm>
#include <array>

#include "evaluation/class_step.hpp"

namespace valuerank {
namespace {

using Effort = SparseElimination::Effort;

constexpr double infinity = std::numeric_limits<double>::infinity();

// A solve has an absolute error, which leaves only the largest probabilities with enough digits. So
// those are fixed, and the rest solved again, some five decades at a time. The relative errors of
// the rounds add up, since each value is a positive combination of those that were fixed before.
class Peeling {
 public:
  Peeling(const Block& block, std::span<const long double> b, std::span<double> x, double tolerance,
          const SolverOptions& options, WorkMeter& meter, bool resumed)
      : block_(block),
        wide_b_(b),
        b_(narrowed(b)),
        x_(x),
        tolerance_(tolerance),
        options_(options),
        meter_(meter),
        resumed_(resumed),
        open_(x.size(), 1) {}

  ProbabilityBounds run(BlockSolver& whole, const Goal& goal) {
    const bool automatic = options_.method == Method::automatic;
    if (!whole.active().empty()) open_.assign(whole.active().begin(), whole.active().end());
    unknown_ = open_;
    if (const auto bounds = eliminate(whole.elimination(), goal)) return *bounds;
    ProbabilityBounds bounds{whole.solve(b_, x_, goal), infinity};
    if (const auto exact = eliminate(whole.elimination(), goal)) return *exact;
    if (goal.residual_tolerance || !bounds.absolute.converged) return bounds;
    error_ = bounds.absolute.error_bound;
    if (finish_with(whole)) return finished(bounds.absolute, error_);
    if (const auto exact = eliminate(
            whole.elimination(automatic ? std::optional(Effort::modest) : std::nullopt), goal))
      return *exact;

    double absolute = error_;
    Obstacle obstacle = Obstacle::rounding;
    for (int round = 0; round < most_rounds && meter_.allows(16 * block_.moves.entries()) &&
                        (fix_accurate_states() || round == 0);
         ++round) {
      BlockSolver rest(block_, open_, options_, meter_, whole.stage(),
                       std::max(whole.stage(), BlockSolver::Stage::multigrid));
      rest.inherit_horizon(whole);
      const Outcome outcome = rest.solve(b_, x_, {finest, {}});
      absolute += error_ = outcome.error_bound;
      obstacle = outcome.obstacle;
      if (suffices()) return finished(bounds.absolute, absolute);
    }
    if (const auto exact = eliminate(
            whole.elimination(automatic ? std::optional(Effort::utmost) : std::nullopt), goal))
      return *exact;
    bounds.absolute.converged = false;
    bounds.absolute.error_bound = absolute;
    bounds.absolute.obstacle =
        meter_.allows(16 * block_.moves.entries()) ? obstacle : Obstacle::work_limit;
    return bounds;
  }

 private:
  static constexpr int most_rounds = 80;
  static constexpr double finest = 1e-13;  // A tolerance that rounding still allows.

  std::optional<ProbabilityBounds> eliminate(const SparseElimination* elimination,
                                             const Goal& goal) {
    if (elimination == nullptr || goal.residual_tolerance) return {};
    const double relative = (elimination->roundings() + 2) * unit_roundoff;
    if (relative > tolerance_ && tolerance_ > finest) return {};
    Buffer<Extended> solution(x_.size());
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (unknown_[i] != 0) solution[i] = Extended(ExtendedSum(wide_b_[i]));
    }
    elimination->solve(solution);
    double greatest = 0;
    for (const Extended entry : solution) greatest = std::max(greatest, entry.rounded());
    const double absolute = relative * block_.communicator().max(greatest) + underflow;
    if (absolute > goal.tolerance && goal.tolerance > finest && relative > goal.tolerance)
      return {};
    std::ranges::transform(solution, x_.begin(), [](Extended entry) { return entry.rounded(); });
    return ProbabilityBounds{{true, absolute}, relative};
  }

  // The least and the greatest probability of the open states.
  [[nodiscard]] std::array<double, 2> range() const {
    std::array<double, 2> greatest{-infinity, 0};
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (open_[i] != 0) greatest = {std::max(greatest[0], -x_[i]), std::max(greatest[1], x_[i])};
    }
    block_.communicator().max_each<double>(greatest);
    return {-greatest[0], greatest[1]};
  }

  [[nodiscard]] double relative_error() const {
    return spent_ + error_ / std::max(range()[0] - error_, least_probability);
  }
  [[nodiscard]] bool suffices() const { return relative_error() <= tolerance_; }

  // Where the probabilities do not span too many decades, one sharper solve is all that is needed.
  bool finish_with(BlockSolver& solver) {
    if (suffices()) return true;
    const auto [least, greatest] = range();
    const double needed = tolerance_ * least / greatest / 4;
    if (!(needed >= finest) || least < 2 * error_) return false;
    error_ = solver.solve(b_, x_, {needed, {}}).error_bound;
    return suffices();
  }

  ProbabilityBounds finished(Outcome outcome, double absolute) {
    outcome.error_bound = absolute;
    return {outcome, relative_error()};
  }

  bool fix_accurate_states() {
    const double step = tolerance_ / (most_rounds + 2);
    bool fixed = false;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (open_[i] == 0) continue;
      if (x_[i] <= (resumed_ ? 0 : error_)) x_[i] = 0;
      if (!(error_ <= step * (x_[i] - error_))) continue;
      open_[i] = 0;
      fixed = true;
    }
    spent_ += step;
    return block_.communicator().any(fixed);
  }

  const Block& block_;
  std::span<const long double> wide_b_;
  Buffer<double> b_;
  std::span<double> x_;
  double tolerance_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  bool resumed_;
  Buffer<std::uint8_t> unknown_, open_;
  double error_ = infinity;  // Of the open states, were the others exact.
  double spent_ = 0;         // The relative error of the others.
};

}  // namespace

ProbabilityBounds solve_positive(const Block& block, BlockSolver& solver,
                                 std::span<const long double> b, std::span<double> x,
                                 const Goal& goal, double relative_tolerance,
                                 const SolverOptions& options, WorkMeter& meter, bool resumed) {
  const ProbabilityBounds bounds =
      Peeling(block, b, x, relative_tolerance, options, meter, resumed).run(solver, goal);
  for (double& entry : x) entry = entry > 0 ? entry : 0;
  return bounds;
}

}  // namespace valuerank
