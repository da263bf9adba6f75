#pragma once

#include <optional>

#include "reversal/flows.hpp"
#include "valuerank/classes/classes.hpp"

namespace valuerank {

/// The parts of a nearly decomposable class: the classes of its jump chain without the weak moves.
/// No residual shows how the mass is shared among them, but the flows between them do, as in the
/// aggregation of Koury, McAllister and Stewart. All functions are collective.
class Communities {
 public:
  /// Nothing, unless at least two parts are closed.
  static std::optional<Communities> of(const Block& closed);

  /// A mark on all states but the heaviest of each closed part.
  [[nodiscard]] Buffer<std::uint8_t> all_but_centres(const Flows& flows) const;

  /// Scales each part so that the flows between them balance. Returns how far that has moved the
  /// distribution in the l1 norm, or infinity where the flows are too uncertain to tell.
  double rebalance(Flows& flows, const SolverOptions& options, WorkMeter& meter) const;

 private:
  Communities(const Block& closed, Classes parts) : block_(closed), parts_(std::move(parts)) {}

  const Block& block_;
  Classes parts_;
};

}  // namespace valuerank
