#pragma once

#include <vector>

#include "pagerank/system.hpp"
#include "valuerank/kernels/sweep_plan.hpp"
#include "valuerank/pagerank/options.hpp"
#include "valuerank/parallel/relay.hpp"

namespace valuerank {

/// A sweep's plan, with the messages that carry it out.
struct SweepTraffic {
  /// Shared states of one stage that one rank needs, as places in the halo's list.
  struct Parcel {
    int rank;
    Count first, end;
  };

  SweepPlan plan;
  std::vector<std::vector<Parcel>> parcels;  ///< By stage.
  std::vector<int> run_owners;               ///< Who sends each of the plan's ghost runs.
  Relay relay;                               ///< With a round for each stage.
};

/// Collective. `banded` says that this rank will store diagonals.
SweepTraffic plan_sweeps(const System& system, bool banded, Count value_bytes,
                         const Tuning& tuning);

}  // namespace valuerank
