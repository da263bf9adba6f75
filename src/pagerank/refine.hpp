#pragma once

#include "pagerank/iterate.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

/// Collective. Corrects x by the options' method and certifies it, in turns, until the goal is met,
/// the work runs out, or rounding allows no more.
Outcome refine(Iterate& iterate, const SolverOptions& options);

}  // namespace valuerank
