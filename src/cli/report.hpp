#pragma once

#include <functional>
#include <vector>

#include "cli/placement.hpp"
#include "cli/summary.hpp"

namespace valuerank {

/// What a solver gives back.
struct Answer {
  Solution solution;
  /// To follow `value` in the result. Their arrays must outlive the report.
  std::vector<Column> more_columns = {};
  /// What to do if it has not converged, where the obstacle alone does not tell.
  std::optional<std::string> advice = {};
  /// Collective. Writes further files, in the time that counts as writing.
  std::function<void(const Solution&)> write_more = {};
};

/// Collective. Runs `solve`, writes its answer and prints the summary. Returns whether it
/// converged.
bool solve_and_report(const Arguments& arguments, Summary& summary, const Placement& states,
                      const std::function<Answer(const SolverOptions&)>& solve);

}  // namespace valuerank
