#include "cli/mdp_inputs.hpp"

#include "cli/memory_needs.hpp"
#include "valuerank/io/read_table.hpp"
#include "valuerank/io/result_columns.hpp"
#include "valuerank/model/repartition.hpp"

namespace valuerank {
namespace {

// Collective.
Buffer<Index> read_chosen_rows(const std::string& path, const Model& model,
                               const ReadOptions& options) {
  const Policy policy = read_policy(path, model, options);
  Buffer<Index> rows;
  model.communicator().agree([&] {
    model.for_each_row([&](Index i, Index row) {
      if (policy.weights[row] == 0) return;
      if (std::ssize(rows) > i) {
        throw Error(Fault::bad_input,
                    fmt::format("{}: state {} takes several actions, and a result of solve has one",
                                path, model.ids.text(i)),
                    model.partition.first() + i);
      }
      rows.push_back(row);
    });
  });
  return rows;
}

// Turns each state's row into its place among the state's actions, which moves with it, or back.
Buffer<Index> add_multiple(Buffer<Index> policy, Index sign, std::span<const Index> first_rows) {
  for (std::size_t i = 0; i < policy.size(); ++i) policy[i] += sign * first_rows[i];
  return policy;
}

}  // namespace

LoadedMdp load_mdp(const Communicator& communicator, const Arguments& arguments,
                   const std::optional<std::string>& result, Summary& summary) {
  ReadOptions options = arguments.read;
  options.row_sums = RowSums::one;
  ModelFile file = load_model(communicator, arguments, options, !arguments.reach);
  options.format = file.format;
  Model& model = file.model;
  summary.describe(model);
  summary.add_notes(file.notes);
  if (!model.choices) model.choices = Choices::uniform(model.partition.owned(), 1);
  std::optional<Buffer<Index>> policy;
  if (result && result_has_column(communicator, *result, "action")) {
    policy = read_chosen_rows(*result, model, options);
  }
  Buffer<double> rewards;
  if (!arguments.reach) rewards = take_rewards(model, arguments);
  require_memory_to_solve(arguments, model, rewards);

  Placement states = place_states(model, arguments, summary);
  SparseRows rows = take_renumbered_rows(model, states);
  Buffer<Index> first_rows = renumbered_first_rows(*model.choices, states);
  LoadedMdp loaded{std::move(states),
                   std::move(*model.choices),
                   std::move(model.labels),
                   std::move(rows),
                   std::move(first_rows),
                   {},
                   {}};
  if (!arguments.reach)
    loaded.rewards = loaded.states.apply(std::move(rewards), loaded.original_rows());
  if (policy) {
    policy = loaded.states.apply(add_multiple(std::move(*policy), -1, loaded.choices.offsets));
    loaded.policy = add_multiple(std::move(*policy), 1, loaded.first_rows);
  }
  return loaded;
}

StateIds original_actions(const LoadedMdp& loaded, const Mdp& mdp, Buffer<Index> policy) {
  policy = loaded.states.undo(add_multiple(std::move(policy), -1, mdp.first_rows()));
  return ActionIds(loaded.choices)
      .of_rows(mdp.communicator(), add_multiple(std::move(policy), 1, loaded.choices.offsets));
}

}  // namespace valuerank
