#include "control/undiscounted/policy_iteration.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "control/kept_policy.hpp"
#include "control/undiscounted/lookahead.hpp"
#include "evaluation/class_step.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank::undiscounted {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// The tolerance of the first evaluation.
constexpr double roughest = 1e-3;

}  // namespace

// What one pass shows of the values. The first two are in units of the scale.
struct PolicyIteration::Survey {
  double gain;      // The most that a row is better than the policy's.
  double noise;     // The policy's greatest residual.
  double residual;  // Of the optimality equation, in the l1 norm.
  double sum;
};

PolicyIteration::PolicyIteration(const Stopping& task, Start start)
    : task_(task),
      finest_(task.options.tolerance / 16),
      kept_(keep_policy(task.options.checkpoint, task.mdp(), now_.policy)) {
  const double tolerance = start.values ? finest_ : std::max(finest_, roughest / task.allowance());
  begin(std::move(start));
  const Buffer<Index> proper = now_.policy;
  if (stays_in_range([&] { improve(tolerance); })) return;
  // A policy that is cheap at each step may work against a drift, and last for 1e300 steps. If the
  // quickest also leads to values beyond the limit, then the optimum has them.
  now_.policy = quickest_policy(task_);
  make_proper(task_, proper, now_.policy);
  std::ranges::fill(now_.values, 0);
  improve(tolerance);
}

void PolicyIteration::begin(Start start) {
  FirstPolicy first = first_policy(task_);
  order_ = std::move(first.order);
  now_.policy = first.policy;
  for (Index i = 0; start.policy && i < task_.nodes; ++i) {
    if ((*start.policy)[i] >= 0) now_.policy[i] = (*start.policy)[i];
  }
  const bool has_policy = recall_policy(kept_, task_.mdp(), now_.policy) || start.policy;
  const bool has_values = start.values.has_value();
  Buffer<double> values = std::move(start.values).value_or(Buffer<double>(task_.nodes, 0));
  values[Quotient::prize] = task_.prize;
  now_.values = by_place<double>(task_.mdp(), values);
  // The quickest way to an end says little of the chance of the prize.
  if (!has_policy && (has_values || task_.is_probability())) {
    const double size = largest_magnitude(task_.communicator(), values);
    const Buffer<double> scales(task_.is_probability() ? 0 : task_.nodes, size);
    look_ahead(task_, {task_.rewards, scales, finest_ / 100, 1e-6}, order_, now_.values,
               now_.policy);
  }
  make_proper(task_, first.policy, now_.policy);
}

// Starts from the values that it has.
void PolicyIteration::evaluate_policy(Evaluated& of, double tolerance,
                                      std::optional<double> residual, double most_passes) {
  const Chain chain = task_.mdp().under(of.policy);
  const bool reach = task_.is_probability();
  const double sign = reach ? task_.prize : 1;
  Buffer<double> rewards(task_.nodes);
  Buffer<double> initial(task_.nodes);
  for (Index i = 0; i < task_.nodes; ++i) {
    rewards[i] = task_.rewards[of.policy[i]];
    initial[i] = sign * of.values[i];
  }
  Marks set = task_.ends();
  if (reach) set[Quotient::blank] = 0;
  SolverOptions options = task_.meter.options_for(chain.transitions(), task_.options, tolerance);
  options.residual_tolerance = residual;
  options.max_work = std::min(options.max_work, most_passes);
  const Solution solution =
      evaluate(chain, StateIds::consecutive(task_.mdp().partition().first()), rewards,
               {reach ? Criterion::Kind::reach : Criterion::Kind::until, 1, set}, options,
               std::move(initial))
          .solution;
  task_.meter.charge(chain.transitions(), solution.outcome);
  ++evaluations_;
  for (Index i = 0; i < task_.nodes; ++i) of.values[i] = sign * solution.values[i];
  task_.share(of.values);
  of.outcome = solution.outcome;
  of.size = largest_magnitude(task_.communicator(), solution.values);
  if (reach) {
    of.scaled_error = of.outcome.converged && !residual ? task_.allowance() * tolerance : infinity;
  } else {
    of.scaled_error = of.outcome.error_bound > 0 ? of.outcome.error_bound / of.size : 0;
  }
}

PolicyIteration::Survey PolicyIteration::survey() {
  std::array<double, 2> greatest{};
  std::array<double, 2> sums{};
  const Backup backup = task_.backup(now_.values);
  for (Index i = Quotient::ends; i < task_.nodes; ++i) {
    double best = -infinity;
    double own = 0;
    for (Index row = task_.first_rows[i]; row < task_.first_rows[i + 1]; ++row) {
      const double advantage = backup.advantage(i, row, task_.rewards[row]).value;
      best = std::max(best, advantage);
      if (row == now_.policy[i]) own = advantage;
    }
    const double scale = task_.scale(now_.values[i], now_.size);
    greatest = {std::max(greatest[0], (best - own) / scale),
                std::max(greatest[1], std::abs(own) / scale)};
    sums = {sums[0] + std::abs(best), sums[1] + now_.values[i]};
  }
  const Communicator& communicator = task_.communicator();
  communicator.max_each<double>(greatest);
  communicator.sum_each<double>(sums);
  task_.meter.add(task_.pass());
  if (task_.options.trace != nullptr) {
    const double open = task_.mdp().partition().states() - Quotient::ends * communicator.size();
    task_.options.trace->record([&](double seconds) {
      return TracePoint{task_.meter.passes(), communicator.max(seconds), sums[0],
                        task_.sign * sums[1] / open};
    });
  }
  return {greatest[0], greatest[1], sums[0], sums[1]};
}

// Each evaluation is only as exact as the last gains call for.
void PolicyIteration::improve(double tolerance) {
  constexpr int most_stalls = 4;
  const std::optional<double> residual_goal = task_.options.residual_tolerance;
  const double faint = std::max(residual_goal ? 0 : finest_ / 1000, 16 * unit_roundoff);
  std::optional<double> residual;
  double last_gain = infinity;
  double least_seen = infinity;
  double best_sum = -infinity;
  for (int round = 0, stalls = 0;; ++round) {
    kept_.settle();
    evaluate_policy(now_, tolerance, residual, infinity);
    longest_evaluation_ = std::max(longest_evaluation_, now_.outcome.work);
    if (!now_.outcome.converged && now_.outcome.obstacle == Obstacle::work_limit) return;
    if (!task_.meter.allows(3 * task_.pass())) return;
    const Survey seen = survey();
    if (residual_goal && seen.residual <= *residual_goal / 2) return;

    // Only inexact values can lead round a cycle of policies, which then sets no records.
    if (!(seen.sum > best_sum) && !(seen.gain < least_seen / 2)) ++stalls;
    best_sum = std::max(best_sum, seen.sum);
    least_seen = std::min(least_seen, seen.gain);
    const double least_gain = std::max(faint, 4 * seen.noise);
    const bool settled = seen.gain <= least_gain ||
                         (stalls > most_stalls && seen.gain < roughest) ||
                         stalls > 100 * most_stalls;
    const bool may_be_error =
        seen.gain <= std::min(2 * now_.scaled_error, roughest) && seen.gain > last_gain / 2;
    const bool finest = residual_goal ? residual == *residual_goal / 4 : tolerance <= finest_;
    if (finest && (settled || may_be_error)) return;
    last_gain = seen.gain;

    if (!settled) {
      const Buffer<Index> proper = now_.policy;
      const Buffer<double> scales(task_.is_probability() ? 0 : task_.nodes, now_.size);
      const double least_change = std::max(least_gain, std::min(seen.gain, 1.0) / 1000);
      look_ahead(task_, {task_.rewards, scales, least_gain, least_change, round}, order_,
                 now_.values, now_.policy);
      make_proper(task_, proper, now_.policy);
    }
    const double wanted = settled ? 0 : seen.gain / 100 / task_.allowance();
    tolerance = std::max(finest_, std::min(tolerance, wanted));
    if (residual_goal) residual = std::max(*residual_goal / 4, settled ? 0 : seen.residual / 100);
  }
}

bool PolicyIteration::learn_from(Buffer<Index> policy, double most_passes) {
  if (!task_.communicator().any(policy != now_.policy)) return false;
  Evaluated rival{std::move(policy), now_.values, {}};
  if (!stays_in_range([&] { evaluate_policy(rival, finest_, {}, most_passes); })) return false;
  Buffer<Index> mixed = now_.policy;
  for (Index i = 0; i < task_.nodes; ++i) {
    const auto error_of = [&](const Evaluated& of) {
      return std::min(of.outcome.error_bound, of.scaled_error * task_.scale(of.values[i], of.size));
    };
    if (rival.values[i] - now_.values[i] > error_of(rival) + error_of(now_)) {
      mixed[i] = rival.policy[i];
    }
  }
  make_proper(task_, now_.policy, mixed);
  if (!task_.communicator().any(mixed != now_.policy)) return false;
  now_.policy = std::move(mixed);
  improve(finest_);
  return true;
}

}  // namespace valuerank::undiscounted
