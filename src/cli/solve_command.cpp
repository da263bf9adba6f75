#include "cli/commands.hpp"
#include "cli/mdp_inputs.hpp"
#include "cli/problem_record.hpp"
#include "cli/report.hpp"
#include "valuerank/control/q_values.hpp"
#include "valuerank/control/sticky_policy.hpp"
#include "valuerank/generators/generate.hpp"

namespace valuerank {
namespace {

void report_iterations(Summary& summary, Count iterations) {
  summary.add("policy_iterations", iterations);
  summary.say(fmt::format("policy iterations: {}", iterations));
}

bool solve_sticky_walk(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  StickyWalk walk = generate_sticky_walk(communicator, arguments.model);
  summary.describe(walk);
  const Placement states = place_states(walk, arguments, summary);
  std::optional<Buffer<double>> initial = load_initial(arguments, states);
  summary.end_load(walk.transitions);

  StickyPolicy policy;
  return solve_and_report(arguments, summary, states, [&](const SolverOptions& options) {
    policy = optimize_stickiness(std::move(walk), *arguments.discount, options, std::move(initial));
    report_iterations(summary, policy.iterations);
    return Answer{std::move(policy.solution),
                  {{"action", std::span<const double>(policy.stickiness)}}};
  });
}

// Collective. A table with a row for each choice.
void write_q_values(const Arguments& arguments, const LoadedMdp& loaded, Buffer<double> q) {
  const Communicator& communicator = loaded.states.original().communicator();
  const Choices& choices = loaded.choices;
  q = loaded.states.undo(std::move(q), loaded.original_rows());
  StateIds states = StateIds::names();
  StateIds actions = StateIds::names();
  communicator.agree([&] {
    const ActionIds action_ids(choices);
    Buffer<Index> state_of(q.size());
    for (Index i = 0; i < choices.states(); ++i) {
      for (Index row = choices.offsets[i]; row < choices.offsets[i + 1]; ++row) {
        state_of[row] = i;
        actions.append(action_ids.text(i, row));
      }
    }
    states = loaded.states.ids().subset(state_of);
  });
  actions = as_numbers_if_possible(communicator, std::move(actions));
  write_result(*arguments.q_values,
               Partition::from_owned(communicator, static_cast<Index>(q.size())), states,
               std::vector<Column>{{"action", &actions}, {"q", std::span<const double>(q)}},
               [&] { return describe_problem(arguments); });
}

bool solve_mdp(const Communicator& communicator, const Arguments& arguments) {
  if (arguments.q_values) check_writable(communicator, *arguments.q_values);
  Summary summary(communicator, arguments);
  LoadedMdp loaded = load_mdp(communicator, arguments, arguments.initial, summary);
  const Placement& states = loaded.states;
  const Buffer<std::uint8_t> set = load_set(arguments, states, loaded.labels, summary);
  Start start{load_initial(arguments, states), std::move(loaded.policy)};
  const Mdp mdp(states.partition(), std::move(loaded.first_rows), std::move(loaded.rows));
  summary.end_load(mdp.choices());

  const Objective objective{criterion_of(arguments, set),
                            arguments.minimizes() ? Sense::minimize : Sense::maximize,
                            loaded.rewards};
  Optimum optimum;
  StateIds actions = StateIds::names();
  const auto write_more = [&](const Solution& solution) {
    if (!arguments.q_values) return;
    write_q_values(arguments, loaded, q_values(mdp, objective, solution, optimum.bias));
    summary.say("wrote " + *arguments.q_values);
  };
  return solve_and_report(arguments, summary, states, [&](const SolverOptions& options) {
    optimum = optimize(mdp, states.solver_ids(), objective, options, std::move(start));
    report_iterations(summary, optimum.iterations);
    Answer answer{.solution = std::move(optimum.solution), .write_more = write_more};
    if (arguments.average) answer.more_columns.push_back({"bias", optimum.bias});
    if (arguments.output) {
      actions = original_actions(loaded, mdp, std::move(optimum.policy));
      answer.more_columns.push_back({"action", &actions});
    }
    return answer;
  });
}

}  // namespace

bool run_solve(const Communicator& communicator, const Arguments& arguments) {
  return is_sticky_spec(arguments.model) ? solve_sticky_walk(communicator, arguments)
                                         : solve_mdp(communicator, arguments);
}

}  // namespace valuerank
