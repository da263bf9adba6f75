#include "classes/digraph.hpp"

namespace valuerank::scc {

Buffer<Index> owned_nodes(const Partition& partition) {
  Buffer<Index> nodes(partition.owned());
  std::iota(nodes.begin(), nodes.end(), partition.first());
  return nodes;
}

Digraph project(const Graph& graph, const Partition& nodes, std::span<const Index> node_of,
                std::span<const std::uint8_t> stopped) {
  const Buffer<Index> node_of_ghost = graph.halo().ghost_values(node_of);
  const SplitRows rows = graph.rows();
  return assemble(nodes, [&](auto add) {
    for (Index state = 0; state < rows.rows(); ++state) {
      if (!stopped.empty() && stopped[state] != 0) continue;
      const Index node = node_of[state];
      for (const Index column : rows.local.columns_of(state)) add(node, node_of[column]);
      for (const Index ghost : rows.remote.columns_of(state)) add(node, node_of_ghost[ghost]);
    }
  });
}

Digraph reversed(const Digraph& graph) {
  const Index first = graph.partition.first();
  return assemble(graph.partition, [&](auto add) {
    graph.for_each_edge([&](Index node, Index target) { add(target, first + node); });
  });
}

bool fits(Count nodes, Count edges, Count bytes) {
  return (3 * nodes + edges) * Count{sizeof(Index)} <= bytes;
}

bool fits(const Digraph& graph, Count bytes) {
  return fits(graph.partition.states(), graph.communicator().sum<Count>(graph.offsets.back()),
              bytes);
}

Partition gathered(const Partition& partition) {
  return Partition::on_first_rank(partition.communicator(), partition.states());
}

Digraph gathered(const Digraph& graph) {
  const Index first = graph.partition.first();
  return assemble(gathered(graph.partition), [&](auto add) {
    graph.for_each_edge([&](Index node, Index target) { add(first + node, target); });
  });
}

}  // namespace valuerank::scc
