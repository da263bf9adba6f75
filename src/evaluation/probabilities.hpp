#pragma once

#include "pagerank/blocks/block_solver.hpp"

namespace valuerank {

/// Probabilities below this need have no correct digits.
inline constexpr double least_probability = 1e-290;

struct ProbabilityBounds {
  Outcome absolute;
  /// No error exceeds this part of its probability plus the same part of `least_probability`.
  double relative;
};

/// Collective over the block's ranks. Solves for a b that is not negative, so that each active
/// entry of x, however small, is within `relative_tolerance` of the truth relative to itself.
/// An x that is `resumed` may have digits in its small entries already.
ProbabilityBounds solve_positive(const Block& block, BlockSolver& solver,
                                 std::span<const long double> b, std::span<double> x,
                                 const Goal& goal, double relative_tolerance,
                                 const SolverOptions& options, WorkMeter& meter,
                                 bool resumed = false);

}  // namespace valuerank
