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

}  // namespace

Graph transposed(const Graph& graph) {
  RowCollector collector(graph.partition());
  collector.add([&](auto visit) {
    for_each_edge(graph, [&](Index from, Index to, double weight) { visit(to, from, weight); });
  });
  return {graph.partition(), std::move(collector).rows()};
}

Graph undirected(const Graph& graph) {
  RowCollector collector(graph.partition());
  collector.add([&](auto visit) { for_each_edge(graph, both_ways(visit)); });
  return {graph.partition(), std::move(collector).rows()};
}

}  // namespace valuerank
