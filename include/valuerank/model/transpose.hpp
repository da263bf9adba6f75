#pragma once

#include "valuerank/model/graph.hpp"

namespace valuerank {

/// Collective. The graph with every edge reversed, under the same partition. At its peak it takes
/// 13 bytes per entry, of which the result keeps 12.
Graph transposed(const Graph& graph);

/// Collective. The graph with every edge also reversed, under the same partition. Edges that then
/// coincide add, and a self-loop counts once.
Graph undirected(const Graph& graph);

}  // namespace valuerank
