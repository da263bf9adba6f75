#pragma once

#include "pagerank/iterate.hpp"
#include "valuerank/classes/classes.hpp"

namespace valuerank {

/// Collective. Improves x one communicating class at a time, each after those that it leads to, so
/// that their values are simply part of its rewards.
///
/// Each class is solved to its share of the goal. The certificate of the whole is left to the
/// caller.
void solve_class_by_class(const System& system, Classes classes, std::span<const double> b,
                          std::span<double> x, const Goal& goal, WorkMeter& meter,
                          const SolverOptions& options);

}  // namespace valuerank
