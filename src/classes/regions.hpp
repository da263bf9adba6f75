#pragma once

#include "classes/digraph.hpp"

namespace valuerank::scc {

/// About the square root of the number of nodes: how far apart the seeds of regions lie on a path.
Index region_size(const Digraph& graph);

/// Collective. A new number for each owned node, such that long paths run through nearby numbers.
///
/// Regions grow along the edges from √n random seeds at once, and are numbered one after another.
/// On a shuffled path that takes about √n rounds, and afterwards the path changes ranks only about
/// √n times. Unlike contracting paths, this serves any thin graph and leaves its levels as they
/// are.
Buffer<Index> number_by_region(const Digraph& graph);

}  // namespace valuerank::scc
