#pragma once

#include "valuerank/pagerank/solve.hpp"

namespace valuerank {

/// Collective. `solve_fixed_point` for a matrix whose partition may differ from `home`, that of the
/// vectors, the answer and the checkpoint.
Solution solve_moved(const Partition& home, const Graph& matrix, Unknowns unknowns, double factor,
                     std::span<const double> b, Buffer<double> start, SolverOptions options);

}  // namespace valuerank
