#include "valuerank/model/repartition.hpp"

#include <numeric>

#include "model/row_collector.hpp"
#include "valuerank/parallel/partitioner.hpp"

namespace valuerank {
namespace {

// The weight of an edge is the number of transitions between its two states, either way.
SparseRows undirected_edges(const Model& model, const Partition& partition) {
  RowCollector<UnitWeight> collector(partition);
  collector.add([&](auto visit) {
    model.for_each_row([&](Index i, Index row) {
      const Index state = model.partition.first() + i;
      for (const Index target : model.rows.view().columns_of(row)) {
        if (target != state) both_ways(visit)(state, target, 1);
      }
    });
  });
  return std::move(collector).rows();
}

// Offsets move as the lengths between them.
template <class Offset, class... Starts>
Buffer<Offset> moved_offsets(std::span<const Offset> offsets, const Renumbering& renumbering,
                             Starts... starts) {
  Buffer<Offset> lengths(offsets.size() - 1);
  for (std::size_t k = 0; k < lengths.size(); ++k) lengths[k] = offsets[k + 1] - offsets[k];
  lengths = renumbering.apply(std::move(lengths), starts...);
  Buffer<Offset> moved(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), moved.begin() + 1);
  return moved;
}

}  // namespace

Renumbering partition_by_scotch(const Model& model) {
  const Communicator& communicator = model.communicator();
  const Partition& partition = model.partition;
  if (communicator.size() == 1 || partition.states() < communicator.size()) {
    return Renumbering(partition);
  }
  const Buffer<Index>& offsets = model.rows.offsets;
  require_scotch_can_count(
      communicator.sum(offsets.back() + Partition::state_cost * partition.owned()));
  Buffer<Index> loads(partition.owned());
  for (Index i = 0; i < partition.owned(); ++i) {
    loads[i] = offsets[model.first_row(i + 1)] - offsets[model.first_row(i)] +
               Index{Partition::state_cost};
  }
  const Partition none_empty = communicator.any(partition.owned() == 0)
                                   ? Partition::even(communicator, partition.states())
                                   : partition;
  loads = partition.move_to(none_empty, std::move(loads));
  Buffer<int> ranks = scotch_ranks(none_empty, undirected_edges(model, none_empty), loads);
  trim_heap();
  return {partition, none_empty.move_to(partition, std::move(ranks))};
}

SparseRows take_renumbered_rows(Model& model, const Renumbering& renumbering) {
  SparseRows rows = std::move(model.rows);
  if (!renumbering.moves_states()) return rows;
  const auto first_row = [&](Index i) { return model.first_row(i); };
  const auto first_entry = [&](Index i) { return rows.offsets[first_row(i)]; };
  renumbering.translate(rows.columns);
  return {moved_offsets<Index>(rows.offsets, renumbering, first_row),
          renumbering.apply(std::move(rows.columns), first_entry),
          renumbering.apply(std::move(rows.values), first_entry)};
}

Buffer<Index> renumbered_first_rows(const Choices& choices, const Renumbering& renumbering) {
  return moved_offsets<Index>(choices.offsets, renumbering);
}

StateIds renumbered_ids(const StateIds& ids, const Renumbering& renumbering) {
  const Index owned = renumbering.original().owned();
  if (!ids.named()) {
    Buffer<std::int64_t> numbers(owned);
    for (Index i = 0; i < owned; ++i) numbers[i] = ids.number(i);
    return StateIds::numbers(renumbering.apply(std::move(numbers)));
  }
  Buffer<char> letters;
  Buffer<std::int64_t> offsets(1, 0);
  for (Index i = 0; i < owned; ++i) {
    letters.insert(letters.end(), ids.name(i).begin(), ids.name(i).end());
    offsets.push_back(std::ssize(letters));
  }
  letters = renumbering.apply(std::move(letters), [&](Index i) { return offsets[i]; });
  return StateIds::names(std::move(letters), moved_offsets<std::int64_t>(offsets, renumbering));
}

}  // namespace valuerank
