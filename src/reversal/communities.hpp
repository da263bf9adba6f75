#pragma once

#include <optional>

#include "reversal/flows.hpp"
#include "valuerank/classes/classes.hpp"

namespace valuerank {

/// The parts of a nearly decomposable class: the classes of its jump chain without the weak moves,
/// and without those into rarely visited states. No residual shows how the mass is shared among
/// them, but the flows between them do, as in the aggregation of Koury, McAllister and Stewart. All
/// functions are collective.
class Communities {
 public:
  /// Nothing, unless there are several parts and `least_closed` of them are closed. `rough` tells
  /// which states are rarely visited.
  static std::optional<Communities> of(const Block& closed, const Flows& rough, Index least_closed);

  /// A mark on all states but the heaviest of each part.
  [[nodiscard]] Buffer<std::uint8_t> all_but_centres(const Flows& flows) const;

  /// Both are in the l1 norm of the distribution.
  struct Change {
    double moved;
    double doubt;  ///< An estimate of what the errors of the flows between the parts amount to.
  };
  /// Scales each part so that the flows between them balance.
  Change rebalance(Flows& flows, const SolverOptions& options, WorkMeter& meter) const;

 private:
  Communities(const Block& closed, Classes parts) : block_(closed), parts_(std::move(parts)) {}

  [[nodiscard]] double doubt_of_outflows(const Flows& flows, const Block& coarse,
                                         std::span<const Index> part_at) const;

  const Block& block_;
  Classes parts_;
};

}  // namespace valuerank
