#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "valuerank/kernels/equation.hpp"

namespace valuerank {

/// The relative error of one rounding.
inline constexpr double unit_roundoff = std::numeric_limits<double>::epsilon() / 2;

/// What a certificate needs to know of a residual R and its x, over the active states.
struct ResidualSummary {
  double greatest = -std::numeric_limits<double>::infinity();
  double least = std::numeric_limits<double>::infinity();
  double sum = 0;
  double absolute_sum = 0;
  /// Bounds on how far the computed R is from the exact one: in any state, and in all together.
  double greatest_rounding = 0;
  double total_rounding = 0;
  double greatest_magnitude = 0;  ///< Of x.
  double total = 0;               ///< Of x.

  /// max|R|
  [[nodiscard]] double largest() const { return std::max(greatest, -least); }
};

/// Sets `residual` to b + c·M·x - x, and to 0 in states that are not active. An empty `b` is zero.
/// `rounding`, unless empty, gets each active state's bound on the error of its residual.
ResidualSummary compute_residual(const Equation& equation, std::span<const double> b,
                                 std::span<const double> x, std::span<const double> ghost_x,
                                 std::span<double> residual, std::span<double> rounding = {});

/// The same where x is zero on every rank, without reading the matrix.
ResidualSummary residual_of_zero(const Equation& equation, std::span<const double> b,
                                 std::span<double> residual);

}  // namespace valuerank
