#pragma once

#include <vector>

#include "support/small_graphs.hpp"

namespace valuerank::test {

// Answers by dense Gaussian elimination in quadruple precision, sharing nothing with the product.

std::vector<double> true_values(const SmallGraph& graph, const std::vector<double>& rewards,
                                double discount);

/// Dangling nodes jump by `dangling`, or stay where that is empty. Weights need not sum to 1.
std::vector<double> true_pagerank(const SmallGraph& graph, double damping,
                                  const std::vector<double>& restart,
                                  const std::vector<double>& dangling);

// These sum or follow at least 2^50 steps of the lazy chain by repeated squaring.

struct LongRun {
  std::vector<double> gain, bias;
};
LongRun true_long_run(const SmallGraph& graph, const std::vector<double>& rewards);

/// For each state, the states that it can reach, itself among them.
std::vector<std::vector<bool>> true_reachability(const SmallGraph& graph);

/// Per state: μ or ν within its class, and the class's λ.
struct QuasiStationary {
  std::vector<double> weights, lambdas;
};
QuasiStationary true_quasi_stationary(const SmallGraph& graph);

double largest_difference(const std::vector<double>& a, const std::vector<double>& b);
double l1_difference(const std::vector<double>& a, const std::vector<double>& b);
double largest_magnitude(const std::vector<double>& values);

/// Seeded, and uniform between the two ends.
std::vector<double> random_numbers(Index count, double least, double greatest, int seed);

}  // namespace valuerank::test
