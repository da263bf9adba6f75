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

double largest_difference(const std::vector<double>& a, const std::vector<double>& b);
double l1_difference(const std::vector<double>& a, const std::vector<double>& b);
double largest_magnitude(const std::vector<double>& values);

/// Seeded, and uniform between the two ends.
std::vector<double> random_numbers(Index count, double least, double greatest, int seed);

}  // namespace valuerank::test
