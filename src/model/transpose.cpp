#include "valuerank/model/transpose.hpp"

#include "model/row_collector.hpp"

namespace valuerank {
namespace {

// Calls `visit(source, target, weight)` for the edges within this rank, then for those that leave.
template <class Visit>
void for_each_edge(const Graph& graph, Visit visit) {
  const Index first = graph.partition().first();
  const auto walk = [&](const RowsView& rows, auto state_of) {
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k) {
        visit(first + i, state_of(rows.columns[k]), rows.values[k]);
      }
    }
  };
  walk(graph.rows().local, [first](Index column) { return first + column; });
  walk(graph.rows().remote, [ghosts = graph.ghosts()](Index column) { return ghosts[column]; });
}

// The graph whose entries are those that `redirect(visit)` passes on, given the edges of another.
template <class Redirect>
Graph rebuilt(Graph&& source, Redirect redirect) {
  const Partition partition = source.partition();
  RowCollector collector(partition);
  {
    // Freed before the new graph takes its own memory.
    const Graph graph = std::move(source);
    collector.add([&](auto visit) { for_each_edge(graph, redirect(visit)); });
  }
  return {partition, std::move(collector).rows()};
}

}  // namespace

Graph transposed(Graph graph) {
  return rebuilt(std::move(graph), [](auto visit) {
    return [visit](Index from, Index to, double weight) { visit(to, from, weight); };
  });
}

Graph undirected(Graph graph) {
  return rebuilt(std::move(graph), [](auto visit) { return both_ways(visit); });
}

}  // namespace valuerank
