// With D = γ·(v(x) - the mean of v over x's neighbours), stickiness α leaves the residual
//
//   β - (1 - γ)·v(x) - loss(α),   loss(α) = κ·α/(1 - α) + (1 - α)·D.
//
// Where D > κ the least loss is 2·√(κ·D) - κ, at α = 1 - √(κ/D). Elsewhere it is D, at α = 0.
//
// No policy's values exceed v + max R/(1 - γ), and those of a policy with residual R' are at least
// v + min R'/(1 - γ). R' falls short of R only because α is rounded.

#include "control/improvement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "valuerank/kernels/residual.hpp"

namespace valuerank {
namespace {

using Wide = long double;

struct Slope {
  Wide mean_drop = 0;  // From a node to its neighbours.
  Wide mean_magnitude = 0;
  Index degree = 0;
};

Slope slope_at(const SplitRows& rows, Index node, std::span<const double> values,
               std::span<const double> ghost_values) {
  Slope slope;
  const auto include = [&](double value) {
    const Wide drop = Wide{values[node]} - value;
    slope = {slope.mean_drop + drop, slope.mean_magnitude + std::abs(drop), slope.degree + 1};
  };
  for (const Index other : rows.local.columns_of(node)) {
    if (other != node) include(values[other]);
  }
  for (const Index ghost : rows.remote.columns_of(node)) include(ghost_values[ghost]);
  if (slope.degree == 0) return slope;
  return {slope.mean_drop / slope.degree, slope.mean_magnitude / slope.degree, slope.degree};
}

}  // namespace

Improvement improve_stickiness(const Graph& graph, std::span<const double> beta, double kappa,
                               double discount, std::span<const double> values,
                               std::span<double> stickiness) {
  constexpr double stickiest = 1 - unit_roundoff;
  constexpr Index other_roundings = 16;
  const SplitRows rows = graph.rows();
  const Buffer<double> ghost_values = graph.halo().ghost_values(values);
  std::array<double, 4> greatest{};
  std::array<double, 2> sums{};
  auto& [above, below, gain, size] = greatest;
  auto& [residual, total] = sums;

  for (Index i = 0; i < rows.rows(); ++i) {
    const Slope slope = slope_at(rows, i, values, ghost_values);
    const Wide drop = discount * slope.mean_drop;
    const auto loss = [&](Wide alpha) {
      return stickiness_cost<Wide>(kappa, alpha) + (1 - alpha) * drop;
    };
    const Wide old_loss = loss(stickiness[i]);
    const Wide jump = drop > kappa ? std::sqrt(kappa / drop) : 1;
    const Wide least_loss = drop > kappa ? 2 * jump * drop - kappa : drop;
    stickiness[i] = std::min(static_cast<double>(1 - jump), stickiest);

    // Neither loss changes faster than D does, and no term in them is much larger than D.
    const Wide own = (1 - Wide{discount}) * values[i];
    const Wide rounding = std::numeric_limits<Wide>::epsilon() *
                          ((Wide{1} * slope.degree + other_roundings) * slope.mean_magnitude +
                           other_roundings * (std::abs(beta[i]) + std::abs(own)));
    const Wide best = beta[i] - own - least_loss;
    const Wide attained = beta[i] - own - loss(stickiness[i]);
    above = std::max(above, static_cast<double>(best + rounding));
    below = std::max(below, static_cast<double>(rounding - attained));
    gain = std::max(gain, static_cast<double>(old_loss - least_loss));
    size = std::max(size, std::abs(values[i]));
    residual += static_cast<double>(std::abs(best));
    total += values[i];
  }
  graph.communicator().max_each<double>(greatest);
  graph.communicator().sum_each<double>(sums);
  return {.error_bound = (1 + 8 * unit_roundoff) * (above + below) / (1 - discount),
          .residual = residual,
          .size = size,
          .mean_value = total / graph.states(),
          .settled = gain <= std::max((above + below) / 8, 8 * unit_roundoff * size)};
}

}  // namespace valuerank
