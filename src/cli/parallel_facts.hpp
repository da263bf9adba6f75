#pragma once

#include "valuerank/io/result.hpp"
#include "valuerank/model/graph.hpp"
#include "valuerank/parallel/traffic.hpp"

namespace valuerank {

/// A part of the summary, as attributes and as a line for people.
struct ParallelFacts {
  Attributes attributes;
  std::string line;
};

/// Collective. How well the graph is divided among the ranks.
ParallelFacts describe_cut(const Graph& graph);
/// Collective. What all ranks have sent, where this one has sent `own`.
ParallelFacts describe_traffic(const Communicator& communicator, const Traffic& own);

}  // namespace valuerank
