#include "generators/undirected_graph.hpp"

#include <vector>

#include "generators/family.hpp"

namespace valuerank::generators {
namespace {

// Collective. Calls `post(item, outbox)` for each item, and `receive(edge)` for each posted edge on
// the rank that owns its `to`. Batches bound the memory in flight.
template <class Item, class Post, class Receive>
void deliver(const Partition& partition, std::span<const Item> items, Post post, Receive receive) {
  constexpr std::size_t batch = 1 << 16;
  const Communicator& communicator = partition.communicator();
  const auto owner = [&](const Edge& edge) { return partition.owner(edge.to); };
  std::vector<Edge> outbox;
  for (std::size_t next = 0; communicator.any(next < items.size()); outbox.clear()) {
    while (next < items.size() && outbox.size() < batch) post(items[next++], outbox);
    const ByRank<Edge> arrived = communicator.route<Edge>(outbox, owner);
    for (const Edge& edge : arrived.items) receive(edge);
  }
}

void post_both_ways(const Edge& edge, std::vector<Edge>& outbox) {
  outbox.push_back(edge);
  outbox.push_back({edge.to, edge.from});
}

}  // namespace

UndirectedGraph from_edges(const Partition& even, std::span<const Edge> edges) {
  const Communicator& communicator = even.communicator();
  Buffer<Index> degrees;
  communicator.agree([&] { degrees.assign(even.owned(), 0); });
  deliver(even, edges, post_both_ways,
          [&, first = even.first()](const Edge& edge) { ++degrees[edge.to - first]; });

  UndirectedGraph graph{balance_by_degree(even, degrees), row_offsets(communicator, degrees), {}};
  release(degrees);
  Buffer<Index> next;
  communicator.agree([&] {
    graph.neighbours.resize(graph.offsets.back());
    next = graph.offsets;
  });
  deliver(graph.partition, edges, post_both_ways,
          [&, first = graph.partition.first()](const Edge& edge) {
            graph.neighbours[next[edge.to - first]++] = edge.from;
          });
  return graph;
}

Index largest_hub(const UndirectedGraph& graph) {
  const Partition& partition = graph.partition;
  Index hub = partition.states();
  Count most = -1;
  for (Index node = partition.first(); node < partition.end(); ++node) {
    if (const Count degree = std::ssize(graph.neighbours_of(node)); degree > most) {
      most = degree;
      hub = node;
    }
  }
  const Communicator& communicator = partition.communicator();
  return communicator.min(most == communicator.max(most) ? hub : partition.states());
}

Buffer<Index> distances_from(const UndirectedGraph& graph, Index root) {
  const Partition& partition = graph.partition;
  Buffer<Index> distances;
  Buffer<Index> queue;
  partition.communicator().agree([&] {
    distances.assign(partition.owned(), unreached);
    queue.reserve(partition.owned());  // So that it never moves while a level is read from it.
  });
  Index distance = 0;
  const auto visit = [&, first = partition.first()](const Edge& edge) {
    if (distances[edge.to - first] != unreached) return;
    distances[edge.to - first] = distance;
    queue.push_back(edge.to);
  };
  const auto post_neighbours = [&](Index node, std::vector<Edge>& outbox) {
    for (const Index neighbour : graph.neighbours_of(node)) outbox.push_back({node, neighbour});
  };

  if (partition.owns(root)) visit({root, root});
  for (std::size_t done = 0; partition.communicator().any(done < queue.size());) {
    const auto level = std::span<const Index>(queue).subspan(done);
    done = queue.size();
    ++distance;
    deliver(partition, level, post_neighbours, visit);
  }
  return distances;
}

}  // namespace valuerank::generators
