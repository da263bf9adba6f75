#pragma once

#include <optional>

#include "evaluation/probabilities.hpp"

namespace valuerank {

/// Collective over the block's ranks. Solves a class that the chain leaves too rarely for any
/// residual to prove anything, but in which it soon returns to one state. The bound is relative to
/// each entry where b is not negative. Nothing, and x as it was, where that fails.
///
/// Cut at that state, the chain has the rewards a until it returns or exits, the chance c of
/// returning and the chance e of exiting. All three are sums of positive terms, and
///
///     x = a + c·x[cut],   x[cut] = (a of one cycle)/(e of one cycle).
std::optional<ProbabilityBounds> solve_by_cycles(const Block& block, std::span<const long double> b,
                                                 std::span<double> x, double tolerance,
                                                 const SolverOptions& options, WorkMeter& meter);

}  // namespace valuerank
