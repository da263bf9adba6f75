#pragma once

#include "valuerank/model/graph.hpp"

namespace valuerank {

/// Collective. The graph with every edge reversed. It keeps the partition, unless that would leave
/// some rank with far more than its share of the edges, as where they crowd into a few states.
Graph balanced_transpose(Graph graph);

}  // namespace valuerank
