#pragma once

#include <optional>

#include "valuerank/model/graph.hpp"
#include "valuerank/model/state_ids.hpp"

namespace valuerank {

/// What a file or a generator holds. Ids and rewards follow the graph's partition.
struct Model {
  Graph graph;
  StateIds ids;
  /// The expected reward for leaving each owned state. Present on every rank or on none.
  std::optional<Buffer<double>> rewards;
};

}  // namespace valuerank
