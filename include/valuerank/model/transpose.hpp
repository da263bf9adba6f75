#pragma once

#include "valuerank/model/graph.hpp"

namespace valuerank {

/// Collective. The graph with every edge reversed, under the same partition. At its peak it takes
/// 13 bytes per entry beyond the graph's own.
Graph transposed(Graph graph);

/// Collective. The graph with every edge also reversed, under the same partition. Edges that then
/// coincide add, and a self-loop counts once.
Graph undirected(Graph graph);

}  // namespace valuerank
