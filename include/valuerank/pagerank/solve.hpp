#pragma once

#include <span>

#include "valuerank/kernels/equation.hpp"
#include "valuerank/model/graph.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

/// Collective. Solves x = b + c·M·x for 0 <= c < 1, starting from `start`, and certifies the
/// result. For `Unknowns::mass`, b sums to 1, and the outcome speaks of x/Σx.
Solution solve_fixed_point(const Graph& matrix, Unknowns unknowns, double factor,
                           std::span<const double> b, Buffer<double> start,
                           const SolverOptions& options);

}  // namespace valuerank
