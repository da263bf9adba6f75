#pragma once

#include "pagerank/goal_shares.hpp"
#include "pagerank/work_meter.hpp"

namespace valuerank {

/// An owned state of a class that one rank will solve.
struct SmallState {
  Index state;
  Index level;
  Index class_key;  ///< Shared by the states of a class, and negative if there is only one.
  int home;         ///< The rank that solves its class.
};

/// Collective. Sends a batch of classes to their homes, solves them there in order of level, and
/// brings the values back to x. Whatever they lead to must be solved, or have the same home.
/// The meter gains only the work of classes that need iterating.
void solve_small_classes(const System& system, std::span<const SmallState> batch,
                         std::span<const double> b, std::span<double> x, const GoalShares& shares,
                         WorkMeter& meter, const SolverOptions& options);

}  // namespace valuerank
