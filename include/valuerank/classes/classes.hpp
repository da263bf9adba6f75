#pragma once

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"
#include "valuerank/model/graph.hpp"

namespace valuerank {

/// The communicating classes (strongly connected components) of a graph. A class that no edge
/// leaves is recurrent, so a state with an empty row is one. The arrays hold one value per owned
/// state, and nothing here depends on the number of ranks.
struct Classes {
  /// Classes count from 0 in the order of their first states.
  Buffer<Index> class_of;
  /// 0 where recurrent, and otherwise 1 + the highest level that the class leads to.
  Buffer<Index> level;
  /// The number of states in the class, on all ranks.
  Buffer<Index> size;

  Index count = 0;
  Index recurrent_count = 0;
  Index largest = 0;  ///< The size of the largest class.
};

struct ClassOptions {
  /// What is left of the graph is finished on one rank once it fits in this many bytes.
  Count gather_bytes = Count{32} << 20U;
  /// Where not empty, the rows of the owned states marked here count as empty.
  std::span<const std::uint8_t> stopped = {};
};

/// Collective.
Classes find_classes(const Graph& graph, const ClassOptions& options = {});

}  // namespace valuerank
