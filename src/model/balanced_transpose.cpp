#include "valuerank/model/balanced_transpose.hpp"

#include <numeric>

#include "model/row_collector.hpp"
#include "valuerank/model/transpose.hpp"

namespace valuerank {
namespace {

// Collective. The entries that lead to this rank's states, with the remote ones from a sample.
Count sample_arrivals(const Graph& graph) {
  const Communicator& communicator = graph.communicator();
  const auto [local, remote] = graph.rows();
  const Count stride = (remote.entries() / 20011) | 1;
  std::vector<Count> by_owner(communicator.size(), 0);
  for (Count k = 0; k < remote.entries(); k += stride)
    by_owner[graph.partition().owner(graph.ghosts()[remote.columns[k]])] += stride;
  communicator.sum_each<Count>(by_owner);
  return local.entries() + by_owner[communicator.rank()];
}

// Collective. The greatest cost of any rank, as a multiple of the mean.
double imbalance(const Partition& partition, Count own_entries) {
  const Communicator& communicator = partition.communicator();
  const auto cost = static_cast<double>(own_entries + Partition::state_cost * partition.owned());
  return communicator.max(cost) * communicator.size() / communicator.sum(cost);
}

// Collective.
Partition balanced_by_arrivals(const Graph& graph) {
  const auto [local, remote] = graph.rows();
  Buffer<Count> before(local.rows() + 1, 0);
  Buffer<Count> at_ghosts(graph.ghosts().size(), 0);
  const std::span arrivals = std::span(before).subspan(1);
  for (const Index column : local.columns.first(local.entries())) ++arrivals[column];
  for (const Index ghost : remote.columns.first(remote.entries())) ++at_ghosts[ghost];
  graph.halo().reduce<Count>(at_ghosts, arrivals, [](Count& sum, Count more) { sum += more; });
  std::inclusive_scan(before.begin(), before.end(), before.begin());
  return graph.partition().balanced_by([&](Index i) { return before[i]; });
}

}  // namespace

Graph balanced_transpose(Graph graph) {
  // Less is not worth the slower way of moving the edges.
  constexpr double tolerated = 1.2;
  if (graph.communicator().size() == 1 ||
      !(imbalance(graph.partition(), sample_arrivals(graph)) > tolerated))
    return transposed(std::move(graph));
  const Partition partition = balanced_by_arrivals(graph);
  if (partition == graph.partition()) return transposed(std::move(graph));

  RowCollector<double> collector(partition);
  {
    const Graph source = std::move(graph);  // Freed before the new rows take their memory.
    collector.add([&](auto visit) {
      const Index first = source.partition().first();
      for (Index i = 0; i < source.partition().owned(); ++i) {
        source.for_each_entry(i, [&](Index to, double weight) { visit(to, first + i, weight); });
      }
    });
  }
  return {partition, std::move(collector).rows()};
}

}  // namespace valuerank
