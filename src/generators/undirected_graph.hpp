#pragma once

#include <span>

#include "valuerank/parallel/partition.hpp"

namespace valuerank::generators {

/// A simple undirected graph without weights. Each rank lists its own nodes' neighbours, in an
/// order that depends on the number of ranks.
struct UndirectedGraph {
  Partition partition;
  Buffer<Index> offsets;
  Buffer<Index> neighbours;

  /// `node` is an owned node's global number.
  [[nodiscard]] std::span<const Index> neighbours_of(Index node) const {
    const Index row = node - partition.first();
    return std::span(neighbours).subspan(offsets[row], offsets[row + 1] - offsets[row]);
  }
};

struct Edge {
  Index from;
  Index to;
};

/// Collective. The graph on the nodes of `even`, shared out by degree. Each edge is listed once, in
/// one direction, by any one rank.
UndirectedGraph from_edges(const Partition& even, std::span<const Edge> edges);

/// Collective. The first node of maximum degree.
Index largest_hub(const UndirectedGraph& graph);

constexpr Index unreached = -1;

/// Collective. Each owned node's distance from `root`, or `unreached`. It takes a round of messages
/// per step, so it suits graphs of small diameter.
Buffer<Index> distances_from(const UndirectedGraph& graph, Index root);

}  // namespace valuerank::generators
