#pragma once

#include "evaluation/class_step.hpp"

namespace valuerank {

/// Collective over the block's ranks. The total reward of a closed class: infinite by the sign of
/// its gain, and where that is 0 its bias, unless the partial sums oscillate for ever.
Outcome total_of_closed_class(ClassPart& part, ClassStep& step, std::span<const double> rewards,
                              double tolerance, const SolverOptions& options, WorkMeter& meter);

}  // namespace valuerank
