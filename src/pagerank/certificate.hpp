#pragma once

#include <optional>

#include "pagerank/system.hpp"

namespace valuerank {

/// Covers products that underflow, whose error is absolute.
inline constexpr double underflow = 1e-310;

/// When an answer is good enough.
struct Goal {
  double tolerance;
  std::optional<double> residual_tolerance;
  /// The tolerance is relative to the answer's size or to this, whichever is greater. The size is
  /// the largest |value|, or the total mass.
  double least_size = 0;
  /// Where given, all that is asked is a residual of this norm: its largest entry for values, and
  /// its l1 norm for mass. Nothing need be known of the system, which may even be singular.
  std::optional<double> plain_norm = {};

  static Goal of_norm(double norm) { return {0, {}, 0, norm}; }
};

/// What a residual proves, whatever produced x.
///
/// Values: (I - cP)⁻¹ is non-negative with rows that sum to at most 1/leak, so no value is further
/// from the truth than max|R|/leak.
///
/// Mass: x/Σx has the residual (R - b·ΣR)/Σx in the PageRank equation, and its l1 error is at most
/// that residual's l1 norm over 1 - c.
struct Certificate {
  Certificate(const System& system, const ResidualSummary& of_residual, const Goal& goal);

  /// Picks the norm of a residual that the goal turns on.
  [[nodiscard]] double norm_of(double greatest, double sum) const { return in_l1 ? sum : greatest; }

  ResidualSummary summary;
  bool in_l1;
  double norm;             ///< The residual's, by `norm_of`.
  double wanted_norm = 0;  ///< A norm that would probably meet the goal.
  double error_bound = 0;
  double residual = 0;  ///< As reported to the user.
  bool met = false;
  /// R is so small that it is mostly rounding, and no x in doubles would have a smaller one.
  bool at_rounding_level = false;
  /// Where not 0, a constant whose addition to all values would meet the goal.
  double finishing_shift = 0;

 private:
  void certify_norm(const System& system, double wanted);
  void certify_values(const System& system, const Goal& goal);
  void certify_mass(const System& system, const Goal& goal);
};

}  // namespace valuerank
