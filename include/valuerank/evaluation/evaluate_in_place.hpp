#pragma once

#include "valuerank/evaluation/evaluate.hpp"

namespace valuerank {

/// Collective. `evaluate` for a chain that is not needed again. Class by class it then takes less
/// memory, since a class that is most of the chain is not held twice.
Evaluation evaluate_in_place(Chain chain, const StateIds& ids, std::span<const double> rewards,
                             const Criterion& criterion, const SolverOptions& options,
                             std::optional<Buffer<double>> initial = {});

}  // namespace valuerank
