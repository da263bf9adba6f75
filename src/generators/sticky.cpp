// The graphs and rewards of the paper's experiments with the sticky walk.

#include "generators/sticky.hpp"

#include <cmath>
#include <cstdlib>

#include "generators/connected_graphs.hpp"

namespace valuerank::generators {
namespace {

double beta_at_distance(Index distance) { return 1 / (distance + 1.0); }

Buffer<double> beta_near_hub(const UndirectedGraph& graph) {
  const Buffer<Index> distances = distances_from(graph, largest_hub(graph));
  return per_state(graph.partition, [&](Index node) {
    return beta_at_distance(distances[node - graph.partition.first()]);
  });
}

Buffer<double> beta_near_centre(const Partition& partition, Index side) {
  return per_state(partition, [&](Index node) {
    return beta_at_distance(std::abs(node / side - side / 2) + std::abs(node % side - side / 2));
  });
}

// With the paper's starting stickiness, uniform in [0.1, 0.9].
StickyGraph sticky_walk(UndirectedGraph graph, Buffer<double> beta, const Settings& settings) {
  const Seed seed(settings);
  Buffer<double> stickiness = per_state(graph.partition, [&](Index node) {
    return 0.1 + 0.8 * seed.random(Purpose::stickiness, node).uniform();
  });
  return {std::move(graph), std::move(stickiness), std::move(beta), settings.at("kappa")};
}

template <auto build_graph>
Model build_model(const Communicator& communicator, const Settings& settings) {
  return build_graph(communicator, settings).into_model();
}

// Collective. Frees the graph's edges.
SparseRows take_rows(UndirectedGraph& graph, std::span<const double> stickiness) {
  const Partition& partition = graph.partition;
  const auto fill_row = [&](Index node, SparseRows& rows) {
    add_sticky_row(rows, node, graph.neighbours_of(node), stickiness[node - partition.first()]);
  };
  SparseRows rows =
      make_rows(partition, std::ssize(graph.neighbours) + partition.owned(), fill_row);
  release(graph.offsets);
  release(graph.neighbours);
  return rows;
}

// Each node has a self-loop too.
ModelSize size_of_random(double nodes, double degree) {
  return ModelSize::uniform(nodes, 1, std::min(degree + 1, nodes), degree / (degree + 1));
}
ModelSize size_of_er(const Settings& settings) {
  return size_of_random(settings.at("n"), settings.at("degree"));
}
ModelSize size_of_pa(const Settings& settings) {
  return size_of_random(settings.at("n"), 2 * settings.at("edges"));
}
ModelSize size_of_grid(const Settings& settings) {
  const double side = side_of(settings);
  return {side * side, side * side, side * (5 * side - 4), 0};
}

StickyGraph build_er(const Communicator& communicator, const Settings& settings) {
  const double degree = settings.at("degree");
  const Partition even = share_states(communicator, size_of_er(settings));
  UndirectedGraph graph = erdos_renyi(even, degree, Seed(settings));
  Buffer<double> beta = uniform_rewards(graph.partition, Seed(settings));
  return sticky_walk(std::move(graph), std::move(beta), settings);
}

StickyGraph build_pa(const Communicator& communicator, const Settings& settings) {
  const auto edges = static_cast<Index>(settings.at("edges"));
  const Partition even = share_states(communicator, size_of_pa(settings));
  UndirectedGraph graph = preferential_attachment(even, edges, Seed(settings));
  Buffer<double> beta = beta_near_hub(graph);
  return sticky_walk(std::move(graph), std::move(beta), settings);
}

StickyGraph build_grid(const Communicator& communicator, const Settings& settings) {
  const Partition even = share_states(communicator, size_of_grid(settings));
  const auto side = static_cast<Index>(side_of(settings));
  UndirectedGraph graph = square_grid(even, side);
  return sticky_walk(std::move(graph), beta_near_centre(even, side), settings);
}

constexpr Parameter kappa_parameter{"kappa", Parameter::Kind::real, 0.1, 0,
                                    1e12,    "cost of stickiness"};

}  // namespace

Model StickyGraph::into_model() && {
  return make_model(graph.partition, take_rows(graph, stickiness),
                    sticky_rewards(std::move(beta), stickiness, kappa));
}

StickyWalk StickyGraph::into_walk() && {
  Graph transitions(graph.partition, take_rows(graph, stickiness));
  return {std::move(transitions), std::move(stickiness), std::move(beta), kappa};
}

Family sticky_er_family() {
  return {"sticky-er",
          "a sticky walk on a connected Erdos-Renyi graph; random rewards",
          {{"degree", Parameter::Kind::real, 10, 2, 1e4, "mean degree"}, kappa_parameter},
          size_of_er,
          build_model<build_er>,
          build_er};
}

Family sticky_pa_family() {
  return {"sticky-pa",
          "a sticky walk on a preferential-attachment graph; rewards peak at the largest hub",
          {{"edges", Parameter::Kind::whole, 5, 1, 1000, "edges per new node"}, kappa_parameter},
          size_of_pa,
          build_model<build_pa>,
          build_pa};
}

Family sticky_grid_family() {
  return {"sticky-grid",           "a sticky walk on a square grid; rewards peak at the centre",
          {kappa_parameter},       size_of_grid,
          build_model<build_grid>, build_grid};
}

}  // namespace valuerank::generators
