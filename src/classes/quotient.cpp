#include "classes/quotient.hpp"

#include "classes/numbering.hpp"
#include "classes/regions.hpp"
#include "classes/tarjan.hpp"

namespace valuerank::scc {
namespace {

struct Renaming {
  Partition nodes;
  Buffer<Index> new_node;
};

// Collective. One node for each class of each rank's own block.
Renaming merge_within_ranks(const Communicator& communicator, std::span<const Index> offsets,
                            std::span<const Index> targets, Index first,
                            std::span<const std::uint8_t> stopped = {}) {
  LocalClasses found;
  communicator.agree([&] { found = tarjan(offsets, targets, first, stopped); });
  Partition nodes = Partition::from_owned(communicator, found.count());
  for (Index& node : found.class_of) node += nodes.first();
  return {std::move(nodes), std::move(found.class_of)};
}

}  // namespace

Quotient Quotient::of(const Graph& graph, std::span<const std::uint8_t> stopped) {
  const RowsView block = graph.rows().local;
  Renaming merged =
      merge_within_ranks(graph.communicator(), block.offsets, block.columns, 0, stopped);
  Digraph projected = project(graph, merged.nodes, merged.new_node, stopped);
  return {std::move(projected), std::move(merged.new_node)};
}

void Quotient::merge(Buffer<Index> leaders) {
  const Partition nodes = number_leaders(graph_.partition, leaders);
  if (nodes != graph_.partition) rename(nodes, leaders);
}

void Quotient::regroup() {
  rename(Partition::even(graph_.communicator(), graph_.partition.states()),
         number_by_region(graph_));
  const Renaming merged = merge_within_ranks(graph_.communicator(), graph_.offsets, graph_.targets,
                                             graph_.partition.first());
  rename(merged.nodes, merged.new_node);
}

void Quotient::rename(const Partition& nodes, const Buffer<Index>& new_node) {
  translate(graph_.partition, new_node, node_of_);
  translate(graph_.partition, new_node, graph_.targets);
  graph_ = assemble(nodes, [&](auto add) {
    graph_.for_each_edge([&](Index node, Index target) { add(new_node[node], target); });
  });
}

}  // namespace valuerank::scc
