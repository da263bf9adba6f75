#pragma once

#include <span>

#include "valuerank/model/graph.hpp"

namespace valuerank {

/// An independent check of an answer. It shares no code with the solvers, and works in extended
/// precision from the weights as they were read, each row divided by its sum.
struct Verdict {
  double residual;     ///< In the l1 norm.
  double error_bound;  ///< Proved: the largest error of a value, or a distribution's l1 error.
  bool within_tolerance;
  double work;  ///< Passes over the transitions.
};

/// Collective. Checks discounted values. All spans cover the owned states.
Verdict verify_values(const Graph& weights, std::span<const double> rewards, double discount,
                      std::span<const double> values, double tolerance);

/// A random surfer, whose weights over the owned nodes need not sum to 1.
struct Surfer {
  double damping;
  std::span<const double> restart;
  bool stays_if_dangling;
  std::span<const double> dangling;  ///< Where it goes from a dangling node, unless it stays.
};

/// Collective. Checks a PageRank vector.
Verdict verify_pagerank(const Graph& weights, const Surfer& surfer, std::span<const double> ranks,
                        double tolerance);

}  // namespace valuerank
