#pragma once

#include "generators/family.hpp"
#include "generators/undirected_graph.hpp"

// The simple connected graphs under the sticky walks. Each function is collective, and makes a
// graph on the nodes of `even`.
namespace valuerank::generators {

/// G(n, p), with one more edge for each node outside the largest hub's component. At mean degree 10
/// that is one node in 22,000.
UndirectedGraph erdos_renyi(const Partition& even, double mean_degree, Seed seed);

/// Barabási–Albert: a clique of `edges_per_node` + 1 nodes, then nodes that each join that many
/// distinct earlier ones, in proportion to their degrees.
UndirectedGraph preferential_attachment(const Partition& even, Index edges_per_node, Seed seed);

/// A square of side × side nodes, numbered by rows, which does not wrap around.
UndirectedGraph square_grid(const Partition& even, Index side);

}  // namespace valuerank::generators
