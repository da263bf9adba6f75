// The policy's own values bound the optimum from below, and a ceiling bounds it from above. A
// search for one fails where gains too small to see add up over a long time, and then ends with a
// rival policy that has them. Or it fails because nearly best rows allow so long a time that the
// slack adds up. Then plateaus are levelled, or the slack is made less.

#include "control/undiscounted/certify.hpp"

#include <algorithm>
#include <array>

#include "control/undiscounted/ceiling.hpp"
#include "control/undiscounted/plateaus.hpp"

namespace valuerank::undiscounted {
namespace {

// All its functions that are not const are collective.
class Certifier {
 public:
  Certifier(const Stopping& task, PolicyIteration& iteration)
      : task_(task), options_(task.options), iteration_(iteration), now_(iteration.current()) {}

  // `depth` counts the levellings that have led to this task. Each moves the values a little, and
  // so can make new plateaus.
  Excess run(int depth) {
    constexpr int most_lessons = 100;
    int lessons = 0;
    for (std::size_t k = 0; k < slacks.size() && std::isfinite(now_.outcome.error_bound);) {
      // Without a tie, the policy is optimal exactly.
      if (k == 0 && ends_with(search(Basis::evaluation, k, 1).excess)) break;
      // A search that strays onto a plateau is costly, and plateaus are quickly ruled out.
      if (k == 0 && depth == 0 && ends_with(above_plateaus(depth, 1.0 / 8192))) break;
      Ceiling ceiling = search(Basis::residuals, k);
      if (ends_with(ceiling.excess)) break;
      if (lessons < most_lessons && iteration_.learn_from(std::move(ceiling.rival), patience(k))) {
        ++lessons;
        least_ = {};
        continue;
      }
      if (k == 0 && depth < deepest && ends_with(above_plateaus(depth, 1.0 / 1024))) break;
      if (k > 0 && ends_with(search(Basis::evaluation, k).excess)) break;
      ++k;
    }
    return least_;
  }

  // The optimum and the policy's values both lie between x - error and x + excess. As much again
  // covers what the rounding of the quotient's rows does to the policy's.
  [[nodiscard]] Outcome outcome_with(const Excess& excess) const {
    Outcome outcome = now_.outcome;
    double& bound = outcome.error_bound;
    bound = 2 * (excess.absolute + bound);
    outcome.converged = std::isfinite(bound) && bound <= options_.tolerance * (now_.size - bound);
    if (task_.is_probability()) {
      outcome.converged &=
          4 * (excess.scaled + now_.scaled_error) <= task_.allowance() * options_.tolerance;
      bound = std::min(bound, 1.0);
    }
    if (now_.outcome.converged) outcome.obstacle = Obstacle::rounding;
    if (!task_.meter.allows(4 * task_.pass())) outcome.obstacle = Obstacle::work_limit;
    return outcome;
  }

 private:
  // For each attempt, in units of the tolerance. The first suffices for a million steps.
  static constexpr std::array slacks{1e-7, 1e-12, 1e-17, 1e-22};
  static constexpr int deepest = 3;

  // The passes that a solve may take. One that takes far more than any evaluation has met a policy
  // that dawdles, and is of no use.
  [[nodiscard]] double patience(std::size_t attempt) const {
    return std::max(500.0, 3 * iteration_.longest_evaluation()) * static_cast<double>(attempt + 1);
  }

  // What can be hoped for, relative to the largest value.
  [[nodiscard]] double accuracy() const {
    return std::max(options_.tolerance, now_.outcome.error_bound / std::max(now_.size, 1e-300));
  }

  Ceiling search(Basis basis, std::size_t attempt, int most_rounds = 40) {
    const double limit = options_.residual_tolerance ? 1 : 4 * task_.allowance() * accuracy();
    return find_ceiling(task_, now_,
                        {basis, slacks[attempt] * std::min(accuracy(), 1e-3), limit, most_rounds,
                         patience(attempt)},
                        iteration_.order());
  }

  bool ends_with(const Excess& excess) {
    least_ = {std::min(least_.absolute, excess.absolute), std::min(least_.scaled, excess.scaled)};
    const Outcome outcome = outcome_with(least_);
    const bool hopeless = options_.residual_tolerance || !outcome_with({0, 0}).converged;
    return outcome.converged || outcome.obstacle == Obstacle::work_limit ||
           (hopeless && std::isfinite(least_.absolute));
  }

  // `step` is in units of the tolerance.
  Excess above_plateaus(int depth, double step) {
    if (!task_.meter.allows(8 * task_.pass()) || !has_level_moves(task_, now_, step * accuracy()))
      return {};
    const Levelled levelled(task_, now_, step * accuracy());
    if (!levelled.is_useful()) return {};
    const Quotient quotient(levelled.graph(), levelled.open(), levelled.rewards());
    const Predecessors nodes(quotient.mdp());
    SolverOptions options = options_;
    options.tolerance = accuracy() / 2;
    options.residual_tolerance.reset();
    options.trace = nullptr;
    const Stopping easier{nodes, quotient.rewards(), task_.prize, task_.sign, options, task_.meter};
    PolicyIteration iteration(easier, {quotient.project_values(now_.values)});
    const Excess own = Certifier(easier, iteration).run(depth + 1);
    if (!std::isfinite(own.absolute)) return {};

    const Evaluated& higher = iteration.current();
    Buffer<double> values = now_.values;
    quotient.lift_values(higher.values, values);
    std::array<double, 2> greatest{};
    for (Index i = Quotient::ends; i < task_.nodes; ++i) {
      // Its ceiling may stand above its policy's true values, and not above the computed ones.
      const double scale = easier.scale(values[i], higher.size);
      const double excess = values[i] - now_.values[i] +
                            std::min(own.absolute, own.scaled * scale) +
                            std::min(higher.outcome.error_bound, higher.scaled_error * scale);
      greatest = {std::max(greatest[0], excess),
                  std::max(greatest[1], excess / task_.scale(now_.values[i], now_.size))};
    }
    task_.communicator().max_each<double>(greatest);
    return {greatest[0], greatest[1]};
  }

  const Stopping& task_;
  const SolverOptions& options_;
  PolicyIteration& iteration_;
  const Evaluated& now_;
  Excess least_;
};

}  // namespace

Outcome certify(const Stopping& task, PolicyIteration& iteration) {
  const Scope aside(task.options.checkpoint);
  Certifier certifier(task, iteration);
  return certifier.outcome_with(certifier.run(0));
}

}  // namespace valuerank::undiscounted
