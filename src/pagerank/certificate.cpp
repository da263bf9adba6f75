#include "pagerank/certificate.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Covers the rounding in the summary's own sums, over up to 10^9 states per rank.
constexpr double slack = 1 + 1e-6;

}  // namespace

Certificate::Certificate(const System& system, const ResidualSummary& of_residual, const Goal& goal)
    : summary(of_residual),
      in_l1(!system.of_values() || goal.residual_tolerance),
      norm(norm_of(summary.largest(), summary.absolute_sum)) {
  if (summary.absolute_sum == 0 && summary.greatest_magnitude == 0) {
    met = true;  // Zero solves the equation exactly.
  } else if (!std::isfinite(summary.absolute_sum)) {
    norm = error_bound = residual = infinity;
  } else if (goal.plain_norm) {
    certify_norm(system, *goal.plain_norm);
  } else if (system.of_values()) {
    certify_values(system, goal);
  } else {
    certify_mass(system, goal);
  }
}

void Certificate::certify_norm(const System& system, double wanted) {
  const double rounding = norm_of(summary.greatest_rounding, summary.total_rounding) + underflow;
  error_bound = slack * (norm + rounding) / system.leak();
  residual = summary.absolute_sum;
  wanted_norm = wanted;
  met = norm + (system.of_values() ? rounding : 0) <= wanted;
  at_rounding_level =
      norm <= norm_of(2 * (unit_roundoff * summary.greatest_magnitude + rounding), rounding / 16);
}

void Certificate::certify_values(const System& system, const Goal& goal) {
  const double leak = system.leak();
  const double greatest = summary.largest();
  const double rounding = summary.greatest_rounding + underflow;
  const auto states = static_cast<double>(system.active_states());
  error_bound = slack * (greatest + rounding) / leak;
  residual = summary.absolute_sum;

  if (goal.residual_tolerance) {
    wanted_norm = *goal.residual_tolerance;
    met = residual <= wanted_norm;
    at_rounding_level = residual <= unit_roundoff * std::abs(summary.total) / 2;
    return;
  }
  // The promise is relative to the true values, which may be smaller than x by the bound.
  met = error_bound <=
        goal.tolerance * std::max(summary.greatest_magnitude - error_bound, goal.least_size);
  // Far from the answer x says little of its size, but the mean residual does.
  const double likely_size = std::max({summary.greatest_magnitude, goal.least_size, greatest / 2,
                                       std::abs(summary.sum) / states / leak});
  const double allowed = goal.tolerance / (1 + goal.tolerance) * likely_size * leak;
  wanted_norm = std::max(allowed - rounding, rounding);
  at_rounding_level = greatest <= 2 * (unit_roundoff * summary.greatest_magnitude + rounding);

  // A constant adds (1 - c) times itself to every residual of a whole chain.
  const bool one_sign = summary.least > 0 || summary.greatest < 0;
  if (system.whole() && system.factor() < 1 && one_sign && !at_rounding_level &&
      summary.greatest - summary.least <= wanted_norm) {
    finishing_shift = (summary.greatest + summary.least) / 2 / leak;
  }
}

void Certificate::certify_mass(const System& system, const Goal& goal) {
  const double leak = system.leak();
  const double total = std::max(summary.total, goal.least_size);
  const double rounding = 2 * summary.total_rounding + underflow;
  residual = total > 0 ? (summary.absolute_sum + std::abs(summary.sum)) / total : infinity;
  error_bound = total > 0 ? slack * (residual + rounding / total) / leak : infinity;
  met = goal.residual_tolerance ? residual <= *goal.residual_tolerance
                                : error_bound <= goal.tolerance;
  const double allowed = goal.residual_tolerance.value_or(goal.tolerance * leak) *
                         std::max(total, summary.absolute_sum);
  wanted_norm = std::max(allowed - rounding, rounding / 16) / 2;
  at_rounding_level = summary.absolute_sum <= rounding / 16;
}

}  // namespace valuerank
