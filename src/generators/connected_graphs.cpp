#include "generators/connected_graphs.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank::generators {
namespace {

// Each node decides its pairs with the next half of the nodes around a circle, so that all do equal
// work. It skips from edge to edge by geometric gaps (Batagelj and Brandes, 2005).
Buffer<Edge> independent_edges(const Partition& even, double mean_degree, Seed seed) {
  const Count nodes = even.states();
  const double chance = std::min(1.0, mean_degree / std::max(1.0, even.states() - 1.0));
  const double gap_scale = 1 / std::log1p(-chance);
  Buffer<Edge> edges;
  // With room for chance and for the edges that connect the graph.
  edges.reserve(static_cast<std::size_t>(even.owned() * (0.55 * chance * nodes + 1)));
  for (Index node = even.first(); node < even.end(); ++node) {
    KeyedRandom random = seed.random(Purpose::edges, node);
    const auto gap = [&] { return 1 + std::floor(std::log(1 - random.uniform()) * gap_scale); };
    const Count reach = (node < nodes / 2 ? nodes : nodes - 1) / 2;
    double step = gap();
    while (step <= static_cast<double>(reach)) {
      edges.push_back({node, static_cast<Index>((node + static_cast<Count>(step)) % nodes)});
      step += gap();
    }
  }
  return edges;
}

// Joins each node that the hub does not reach to the next id on the hub's side, which in G(n, p) is
// as good as a random node. By induction on the ids, the hub then reaches every node.
void add_connecting_edges(const UndirectedGraph& graph, Buffer<Edge>& edges) {
  const Partition& partition = graph.partition;
  const Index hub = largest_hub(graph);
  const Buffer<Index> distances = distances_from(graph, hub);
  partition.communicator().agree([&] {
    for (Index node = partition.first(); node < partition.end(); ++node) {
      if (distances[node - partition.first()] != unreached) continue;
      const Index next = node < hub ? node + 1 : node - 1;
      if (std::ranges::count(graph.neighbours_of(node), next) == 0) edges.push_back({node, next});
    }
  });
}

// A list with the two ends of every edge holds each node as often as its degree, so a uniform place
// in it is a preferential choice. It is never stored: a place that holds a random choice is worked
// out again from its key, in two steps on average (Sanders and Schulz, 2016). The list keeps first
// choices, so it differs from the simple graph only where a repeat had to be drawn again.
class EdgeEnds {
 public:
  EdgeEnds(Index edges_per_node, Seed seed) : per_node_(edges_per_node), seed_(seed) {}

  [[nodiscard]] Index first_choice(Index node, Count edge) const {
    KeyedRandom random = seed_.random(Purpose::edges, node * per_node_ + edge);
    return choose_before(node, random);
  }

  // The clique's ends come first. Then each node has its own ends, followed by those it chose.
  [[nodiscard]] Index choose_before(Index node, KeyedRandom& random) const {
    const Count clique = per_node_ + 1;
    const Count place = random.below(per_node_ * (clique + 2 * (node - clique)));
    const Count group = place / per_node_;
    if (group < clique) return static_cast<Index>(group);
    const auto chooser = static_cast<Index>(clique + (group - clique) / 2);
    return (group - clique) % 2 == 0 ? chooser : first_choice(chooser, place % per_node_);
  }

 private:
  Count per_node_;
  Seed seed_;
};

Buffer<Edge> attachment_edges(const Partition& even, Index edges_per_node, Seed seed) {
  const EdgeEnds ends(edges_per_node, seed);
  Buffer<Edge> edges;
  edges.reserve(Count{even.owned()} * edges_per_node);
  for (Index node = even.first(); node < even.end(); ++node) {
    KeyedRandom redraw = seed.random(Purpose::redraw, node);
    for (Index k = 0; k < std::min(node, edges_per_node); ++k) {
      Index target = node <= edges_per_node ? k : ends.first_choice(node, k);
      while (std::ranges::count(std::span(edges).last(k), target, &Edge::to) > 0) {
        target = ends.choose_before(node, redraw);
      }
      edges.push_back({node, target});
    }
  }
  return edges;
}

}  // namespace

UndirectedGraph erdos_renyi(const Partition& even, double mean_degree, Seed seed) {
  Buffer<Edge> edges;
  even.communicator().agree([&] { edges = independent_edges(even, mean_degree, seed); });
  add_connecting_edges(from_edges(even, edges), edges);
  return from_edges(even, edges);
}

UndirectedGraph preferential_attachment(const Partition& even, Index edges_per_node, Seed seed) {
  Buffer<Edge> edges;
  even.communicator().agree([&] { edges = attachment_edges(even, edges_per_node, seed); });
  return from_edges(even, edges);
}

UndirectedGraph square_grid(const Partition& even, Index side) {
  UndirectedGraph graph{even, {0}, {}};
  even.communicator().agree([&] {
    graph.offsets.reserve(Count{even.owned()} + 1);
    graph.neighbours.reserve(Count{even.owned()} * 4);
    for (Index node = even.first(); node < even.end(); ++node) {
      if (node >= side) graph.neighbours.push_back(node - side);
      if (node % side > 0) graph.neighbours.push_back(node - 1);
      if (node % side < side - 1) graph.neighbours.push_back(node + 1);
      if (node < even.states() - side) graph.neighbours.push_back(node + side);
      graph.offsets.push_back(static_cast<Index>(graph.neighbours.size()));
    }
  });
  return graph;
}

}  // namespace valuerank::generators
