#pragma once

#include <algorithm>

#include "evaluation/class_step.hpp"
#include "pagerank/blocks/tally.hpp"
#include "pagerank/certificate.hpp"
#include "valuerank/evaluation/evaluate.hpp"

namespace valuerank {

/// Splits a goal among classes. An error passes to the classes upstream, so the shares must add up
/// to less than the whole along any path.
class PathShares {
 public:
  /// Collective.
  PathShares(const Graph& graph, const Classes& classes, const SolverOptions& options)
      : options_(options),
        states_(graph.states()),
        levels_(1.0 + graph.communicator().max(
                          classes.level.empty() ? 0 : std::ranges::max(classes.level))) {}

  [[nodiscard]] double of(const Block& block) const {
    return 0.45 * (block.states() / states_ + 1 / levels_);
  }

  [[nodiscard]] Goal goal_of(const Block& block, double least_size) const {
    Goal goal{options_.tolerance * of(block), options_.residual_tolerance, least_size};
    if (goal.residual_tolerance) *goal.residual_tolerance *= 0.9 * block.states() / states_;
    return goal;
  }

 private:
  const SolverOptions& options_;
  double states_, levels_;
};

// Each of these is collective, and does the work of `evaluate` class by class. `spent` is null
// where the chain must stay whole.

/// The criteria `total`, `until` and `reach`.
Evaluation evaluate_sums(const Chain& chain, SpentRows* spent, const StateIds& ids,
                         std::span<const double> rewards, const Criterion& criterion,
                         const SolverOptions& options, Buffer<double> start);

Evaluation evaluate_average(const Chain& chain, SpentRows* spent, std::span<const double> rewards,
                            const SolverOptions& options);

}  // namespace valuerank
