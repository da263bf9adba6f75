#include <algorithm>
#include <cmath>
#include <limits>

#include "control/criteria.hpp"
#include "control/undiscounted/certify.hpp"
#include "control/undiscounted/reduction.hpp"
#include "evaluation/class_step.hpp"

namespace valuerank {
namespace {

using namespace undiscounted;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Collective. Without a choice there is only a chain to evaluate.
Optimum follow_only_policy(const Mdp& mdp, const StateIds& ids, const Objective& objective,
                           const SolverOptions& options, Start start) {
  Buffer<Index> policy(mdp.first_rows().begin(), mdp.first_rows().end() - 1);
  Evaluation evaluation = evaluate(mdp.under(policy), ids, objective.rewards, objective.criterion,
                                   options, std::move(start.values));
  return {std::move(evaluation.solution), std::move(policy), {}, 1};
}

Start project(const Quotient& quotient, const Start& start, double sign, double largest) {
  Start projected;
  if (start.values) {
    projected.values = quotient.project_values(*start.values);
    for (double& value : *projected.values) value = std::abs(value) <= largest ? sign * value : 0;
  }
  if (start.policy) {
    projected.policy.emplace(quotient.mdp().partition().owned(), -1);
    quotient.project_policy(*start.policy, *projected.policy);
  }
  return projected;
}

// Collective. The l1 norm of the residual of the optimality equation at the open states.
double residual_of(const Mdp& mdp, const Reduction& reduction, std::span<const double> rewards) {
  const Graph& choices = mdp.choices();
  const Buffer<double> ghosts = choices.halo().ghost_values<double>(reduction.values);
  const Backup backup(choices.rows(), reduction.values, ghosts, 1);
  double sum = 0;
  for (Index i = 0; i < mdp.partition().owned(); ++i) {
    if (reduction.open.states[i] == 0) continue;
    double best = -infinity;
    if (const auto& staying = reduction.open.staying; !staying.empty() && !std::isnan(staying[i])) {
      best = staying[i] - reduction.values[i];
    }
    for (Index row = mdp.first_rows()[i]; row < mdp.first_rows()[i + 1]; ++row) {
      if (reduction.open.allowed[row] == 0) continue;
      best = std::max(best, backup.advantage(i, row, rewards.empty() ? 0 : rewards[row]).value);
    }
    if (best > -infinity) sum += std::abs(best);
  }
  return mdp.communicator().sum(sum);
}

}  // namespace

Optimum optimize_undiscounted(const Mdp& mdp, const StateIds& ids, const Objective& objective,
                              const SolverOptions& options, Start start) {
  const Communicator& communicator = mdp.communicator();
  if (!communicator.any(mdp.first_rows().back() > mdp.partition().owned())) {
    return follow_only_policy(mdp, ids, objective, options, std::move(start));
  }
  const bool reach = objective.criterion.kind == Criterion::Kind::reach;
  const double sign = objective.sense == Sense::maximize ? 1 : -1;
  Buffer<double> rewards;
  if (!reach) rewards.assign(objective.rewards.begin(), objective.rewards.end());
  for (double& reward : rewards) reward *= sign;
  check_size(communicator, rewards);

  Effort meter(mdp.choices(), options);
  const Predecessors graph(mdp);
  Reduction reduction = [&] {
    const Scope aside(options.checkpoint);
    return reduce_by_graph(graph, ids, objective, rewards, options, meter);
  }();
  Optimum optimum{{{}, {.converged = true}}, {}};
  Outcome& outcome = optimum.solution.outcome;
  if (communicator.any(std::ranges::count(reduction.open.states, 1) > 0)) {
    const Quotient quotient(graph, reduction.open, rewards);
    const Predecessors nodes(quotient.mdp());
    const Stopping task{nodes, quotient.rewards(), reach ? sign : 0, sign, options, meter};
    const Scope scope(options.checkpoint, graph.states(), [&] { return quotient.first_states(); });
    PolicyIteration iteration(task, project(quotient, start, sign, reach ? 1 : largest_value));
    outcome = certify(task, iteration);
    optimum.iterations = iteration.evaluations();
    quotient.lift_values(iteration.current().values, reduction.values);
    quotient.lift_policy(iteration.current().policy, reduction.policy);
    outcome.error_bound += 2 * reduction.staying.error_bound;
    outcome.converged &=
        outcome.error_bound <= options.tolerance * (iteration.current().size - outcome.error_bound);
  }

  outcome.work = meter.passes();
  outcome.residual = residual_of(mdp, reduction, rewards);
  if (options.residual_tolerance)
    outcome.converged = outcome.residual <= *options.residual_tolerance;
  if (std::isinf(reduction.staying.error_bound)) {
    outcome = {false, infinity, outcome.residual, outcome.work, reduction.staying.obstacle};
  }
  // Adding 0 turns -0 into 0.
  for (double& value : reduction.values) value = sign * value + 0.0;
  optimum.solution.values = std::move(reduction.values);
  optimum.policy = std::move(reduction.policy);
  return optimum;
}

}  // namespace valuerank
