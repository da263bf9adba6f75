#include "control/average/first_policies.hpp"

#include <fmt/core.h>

#include <cmath>

#include "control/backup.hpp"
#include "control/criteria.hpp"
#include "pagerank/kept.hpp"

namespace valuerank::average {
namespace {

// Collective. Sets the greedy policy and its r + P·h - h, and returns a bound on their rounding.
double choose_greedily(GainProblem& problem, Evaluated& iterate) {
  const Graph& choices = problem.mdp.choices();
  const Buffer<double> ghosts = choices.halo().ghost_values<double>(iterate.bias);
  const Backup backup(choices.rows(), iterate.bias, ghosts, 1);
  double rounding = 0;
  for (Index i = 0; i < problem.owned(); ++i) {
    double best = -std::numeric_limits<double>::infinity();
    Index best_row = 0;
    for (Index row = problem.first_row(i); row < problem.first_row(i + 1); ++row) {
      const Rounded advantage = backup.advantage(i, row, problem.rewards[row]);
      rounding = std::max(rounding, advantage.rounding);
      best_row = advantage.value > best ? row : best_row;
      best = std::max(best, advantage.value);
    }
    iterate.policy[i] = best_row;
    iterate.gains[i] = best;
  }
  problem.spend(1);
  return problem.communicator().max(rounding);
}

// Collective.
Optimum solve_to_horizon(GainProblem& problem, Objective objective, double horizon,
                         double most_passes, Start start) {
  objective.criterion.discount = 1 - 1 / horizon;
  // The values are up to `horizon` rewards, and are wanted to a fraction of one reward.
  SolverOptions options = problem.options_for(problem.mdp.choices(), 0.01 / horizon);
  options.max_work = std::min(options.max_work, most_passes);
  Optimum optimum = optimize_discounted(problem.mdp, objective, options, std::move(start));
  problem.spend(optimum.solution.outcome.work);
  return optimum;
}

}  // namespace

Evaluated iterate_relative_values(GainProblem& problem) {
  // A step short of 1 is a step of the lazy chain, which has the same gains and no period.
  constexpr double step = 0.85;
  constexpr int passes_to_halve = 8;
  Evaluated iterate{problem.first_policy(),
                    Buffer<double>(problem.owned(), 0),
                    Buffer<double>(problem.owned(), 0),
                    {.error_bound = 2 * problem.size},
                    problem.margin(0)};
  Outcome& outcome = iterate.outcome;
  const Kept kept(problem.options.checkpoint, "relative_value", iterate.bias);
  double gain = 0;
  double to_beat = std::numeric_limits<double>::infinity();
  for (int idle = 0; idle < passes_to_halve && !outcome.converged && problem.can_afford(1);
       ++idle) {
    for (Index i = 0; i < problem.owned(); ++i) iterate.bias[i] += step * (iterate.gains[i] - gain);
    const double rounding = choose_greedily(problem, iterate);
    const Range range = range_of(problem.communicator(), iterate.gains);
    gain = range.middle();
    double residual = 0;
    for (const double own : iterate.gains) residual += std::abs(own - gain);
    outcome.residual = problem.communicator().sum(residual);
    outcome.error_bound = range.width() * (1 + 4 * unit_roundoff) + 2 * rounding;
    outcome.converged = range.width() <= iterate.margin / 2;
    problem.report(outcome.error_bound, outcome.residual, gain);
    if (range.width() < to_beat) {
      to_beat = range.width() / 2;
      idle = -1;
    }
  }
  kept.settle();
  std::ranges::fill(iterate.gains, gain);
  return iterate;
}

Optimum look_far(GainProblem& problem, double horizon, double most_passes, Start start) {
  const Scope scope(problem.options.checkpoint, fmt::format("horizon_{:.0f}", horizon));
  return solve_to_horizon(problem, {{}, Sense::maximize, problem.rewards}, horizon, most_passes,
                          std::move(start));
}

Buffer<Index> head_for_peak(GainProblem& problem, double horizon, double most_passes,
                            const Optimum& far) {
  const std::span<const double> values = far.solution.values;
  const double high = range_of(problem.communicator(), values).greatest - 4 * problem.gain_size;
  Marks peak(values.size());
  for (Index i = 0; i < problem.owned(); ++i) peak[i] = values[i] >= high ? 1 : 0;
  const Buffer<double> steps(problem.rewards.size(), 1);
  const Objective least_time{{Criterion::Kind::until, 1, peak}, Sense::minimize, steps};
  const Scope scope(problem.options.checkpoint, "peak");
  Buffer<Index> policy = solve_to_horizon(problem, least_time, horizon, most_passes, {}).policy;
  for (Index i = 0; i < problem.owned(); ++i) {
    if (peak[i] != 0) policy[i] = far.policy[i];
  }
  return policy;
}

}  // namespace valuerank::average
