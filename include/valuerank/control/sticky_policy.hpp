#pragma once

#include <optional>

#include "valuerank/model/sticky_walk.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

struct StickyPolicy {
  /// The error bound covers the distance of the values from the optimal ones, their distance from
  /// those of `stickiness`, and the distance between these two. The residual is that of Bellman's
  /// optimality equation.
  Solution solution;
  Buffer<double> stickiness;
  int iterations = 0;  ///< The policies evaluated.
};

/// Collective. The stickiness that maximises the discounted reward, by policy iteration, for
/// 0 <= discount < 1 and kappa > 0. It starts from the walk's own stickiness, or from the best for
/// the values `initial`. `options` choose the method that evaluates each policy.
StickyPolicy optimize_stickiness(StickyWalk walk, double discount, const SolverOptions& options,
                                 std::optional<Buffer<double>> initial = {});

}  // namespace valuerank
