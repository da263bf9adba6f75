#pragma once

#include <optional>
#include <span>

#include "pagerank/iterate.hpp"
#include "valuerank/kernels/cash_flow.hpp"

namespace valuerank {

/// Collective. The options' stationary distribution, if it is one of this system's states.
std::optional<std::span<const double>> given_stationary(const System& system,
                                                        const SolverOptions& options);

/// Collective. The weights that turn a residual into RLGL's cash, with a mean of about 1.
///
/// For mass they are exactly 1. For values they are the `given` (quasi-)stationary distribution, or
/// else a rough one: the exact one costs more than the values do, and may underflow. They are zero
/// in just the states that are not active.
Buffer<double> stationary_weights(const CashFlow& flow, const Iterate& iterate,
                                  std::optional<std::span<const double>> given);

}  // namespace valuerank
