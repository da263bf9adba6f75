#include "cli/placement.hpp"

#include <chrono>

#include "cli/memory_needs.hpp"
#include "valuerank/base/names.hpp"
#include "valuerank/classes/class_order.hpp"
#include "valuerank/model/repartition.hpp"
#include "valuerank/parallel/look_up.hpp"
#include "valuerank/reversal/stationary.hpp"

namespace valuerank {
namespace {

SparseRows rows_of(const Graph& graph) {
  SparseRows rows;
  graph.communicator().agree([&] {
    rows.reserve(graph.partition().owned(), graph.rows().entries());
    for (Index i = 0; i < graph.partition().owned(); ++i) {
      graph.for_each_entry(i, [&](Index column, double weight) { rows.add(column, weight); });
      rows.end_row();
    }
  });
  return rows;
}

}  // namespace

Placement::Placement(Renumbering renumbering, StateIds ids)
    : Renumbering(std::move(renumbering)), ids_(std::move(ids)) {
  if (moves_states()) solver_ids_ = renumbered_ids(ids_, *this);
}

Placement place_states(Model& model, const Arguments& arguments, Summary& summary) {
  summary.add("partition", name_in(partitioner_names, arguments.partitioner));
  if (arguments.partitioner == Partitioner::blocks) {
    return {Renumbering(model.partition), std::move(model.ids)};
  }
  require_memory_for_scotch(arguments, model);
  const auto start = std::chrono::steady_clock::now();
  Renumbering renumbering = partition_by_scotch(model);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const double seconds = model.communicator().max(taken.count());
  summary.add("partition_seconds", seconds);
  summary.say(renumbering.moves_states()
                  ? fmt::format("partitioned by PT-Scotch in {:.2f} s of the load", seconds)
                  : "no need for PT-Scotch, with one rank or fewer states than ranks");
  return {std::move(renumbering), std::move(model.ids)};
}

Placement place_states(StickyWalk& walk, const Arguments& arguments, Summary& summary) {
  const Partition& partition = walk.transitions.partition();
  Model model{partition, StateIds::consecutive(partition.first()), {}};
  if (arguments.partitioner != Partitioner::blocks) model.rows = rows_of(walk.transitions);
  Placement states = place_states(model, arguments, summary);
  if (!states.moves_states()) return states;
  walk.transitions = Graph(states.partition(), take_renumbered_rows(model, states));
  walk.stickiness = states.apply(std::move(walk.stickiness));
  walk.beta = states.apply(std::move(walk.beta));
  return states;
}

OriginalColumns::OriginalColumns(const Renumbering& renumbering, std::vector<Column> columns)
    : columns_(std::move(columns)) {
  if (!renumbering.moves_states()) return;
  for (Column& column : columns_) {
    if (!column.per_state()) continue;
    std::visit(
        [&]<class Values>(Values& values) {
          if constexpr (!std::is_pointer_v<Values>) {
            using Array = Buffer<typename Values::value_type>;
            values = std::get<Array>(
                arrays_.emplace_back(renumbering.undo(Array(values.begin(), values.end()))));
          }
        },
        column.values);
    if (column.name == "class") renumber_classes(renumbering.original(), column);
  }
}

// The column has just been put in the original order.
void OriginalColumns::renumber_classes(const Partition& partition, Column& classes) {
  const Communicator& communicator = partition.communicator();
  const auto as_solved = std::get<std::span<const Index>>(classes.values);
  const std::span<const Index> in_order =
      std::get<Buffer<Index>>(arrays_.emplace_back(number_by_first_states(partition, as_solved)));
  classes.values = in_order;
  for (Column& column : columns_) {
    if (!column.name.starts_with("classes/")) continue;
    const auto by_class = std::get<std::span<const double>>(column.values);
    Buffer<double> by_state(as_solved.size());
    look_up(
        Partition::from_owned(communicator, static_cast<Index>(by_class.size())), as_solved,
        [&](Index number) { return by_class[number]; },
        [&](std::size_t state, double value) { by_state[state] = value; });
    column.values = std::span<const double>(std::get<Buffer<double>>(
        arrays_.emplace_back(per_class(communicator, in_order, by_state))));
  }
}

}  // namespace valuerank
