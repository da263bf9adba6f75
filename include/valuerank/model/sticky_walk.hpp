#pragma once

#include <span>

#include "valuerank/model/graph.hpp"

namespace valuerank {

/// The paper's controlled walk on a connected, undirected graph. The walker stays at x with
/// probability α(x), its stickiness, or else jumps to a uniform neighbour. It earns β(x) less the
/// cost of that stickiness.
struct StickyWalk {
  Graph transitions;  ///< Under `stickiness`.
  Buffer<double> stickiness;
  Buffer<double> beta;
  double kappa = 0;
};

template <class Real>
Real stickiness_cost(Real kappa, Real alpha) {
  return kappa * alpha / (1 - alpha);
}

/// Adds a node's transitions to the row that is being built.
inline void add_sticky_row(SparseRows& rows, Index node, std::span<const Index> neighbours,
                           double alpha) {
  const double jump = (1 - alpha) / static_cast<double>(neighbours.size());
  // Where the neighbours ascend, so does the row, and it need not be sorted again.
  auto next = neighbours.begin();
  for (; next != neighbours.end() && *next < node; ++next) rows.add(*next, jump);
  if (alpha > 0 || neighbours.empty()) rows.add(node, neighbours.empty() ? 1 : alpha);
  for (; next != neighbours.end(); ++next) rows.add(*next, jump);
}

/// The owned nodes' rewards.
inline Buffer<double> sticky_rewards(Buffer<double> beta, std::span<const double> stickiness,
                                     double kappa) {
  for (std::size_t i = 0; i < beta.size(); ++i) beta[i] -= stickiness_cost(kappa, stickiness[i]);
  return beta;
}

}  // namespace valuerank
