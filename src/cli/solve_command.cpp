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
  const Partition partition = walk.transitions.partition();
  const StateIds ids = StateIds::consecutive(partition.first());
  std::optional<Buffer<double>> initial = load_initial(arguments, partition, ids);
  summary.describe(walk);
  summary.end_load(walk.transitions);

  StickyPolicy policy;
  return solve_and_report(arguments, summary, partition, ids, [&](const SolverOptions& options) {
    policy = optimize_stickiness(std::move(walk), *arguments.discount, options, std::move(initial));
    report_iterations(summary, policy.iterations);
    return Answer{std::move(policy.solution),
                  {{"action", std::span<const double>(policy.stickiness)}}};
  });
}

// Collective. A table with a row for each choice.
void write_q_values(const Arguments& arguments, const Model& model, std::span<const double> q) {
  const Communicator& communicator = model.communicator();
  StateIds states = StateIds::names();
  StateIds actions = StateIds::names();
  communicator.agree([&] {
    const ActionIds action_ids(*model.choices);
    Buffer<Index> state_of(q.size());
    model.for_each_row([&](Index i, Index row) {
      state_of[row] = i;
      actions.append(action_ids.text(i, row));
    });
    states = model.ids.subset(state_of);
  });
  actions = as_numbers_if_possible(communicator, std::move(actions));
  write_result(*arguments.q_values,
               Partition::from_owned(communicator, static_cast<Index>(q.size())), states,
               std::vector<Column>{{"action", &actions}, {"q", q}},
               [&] { return describe_problem(arguments); });
}

bool solve_mdp(const Communicator& communicator, const Arguments& arguments) {
  if (arguments.q_values) check_writable(communicator, *arguments.q_values);
  Summary summary(communicator, arguments);
  LoadedMdp loaded = load_mdp(communicator, arguments, arguments.initial, summary);
  Model& model = loaded.model;
  const Partition& partition = model.partition;
  const Buffer<std::uint8_t> set = load_set(arguments, partition, model.ids, model.labels, summary);
  Start start{load_initial(arguments, partition, model.ids), std::move(loaded.policy)};
  const Mdp mdp(partition, model.choices->offsets, std::move(model.rows));
  summary.end_load(mdp.choices());

  const Objective objective{criterion_of(arguments, set),
                            arguments.minimizes() ? Sense::minimize : Sense::maximize,
                            loaded.rewards};
  Optimum optimum;
  StateIds actions = StateIds::names();
  const auto write_more = [&](const Solution& solution) {
    if (!arguments.q_values) return;
    write_q_values(arguments, model, q_values(mdp, objective, solution, optimum.bias));
    summary.say("wrote " + *arguments.q_values);
  };
  return solve_and_report(
      arguments, summary, partition, model.ids, [&](const SolverOptions& options) {
        optimum = optimize(mdp, model.ids, objective, options, std::move(start));
        report_iterations(summary, optimum.iterations);
        Answer answer{.solution = std::move(optimum.solution), .write_more = write_more};
        if (arguments.average) answer.more_columns.push_back({"bias", optimum.bias});
        if (arguments.output) {
          actions = ActionIds(*model.choices).of_rows(communicator, optimum.policy);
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
