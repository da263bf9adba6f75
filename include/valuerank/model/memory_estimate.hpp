#pragma once

#include <optional>

#include "valuerank/model/model.hpp"

namespace valuerank {

/// The size of a whole model, which need not have been built. A spec can ask for more than any
/// integer holds.
struct ModelSize {
  double states = 0;
  double rows = 0;  ///< As many as the states, or in an MDP its choices.
  double transitions = 0;
  /// The share of the transitions that lead to a state with a distant number, where that is known.
  /// It decides how many ghosts there are.
  std::optional<double> scattered = {};

  /// Collective.
  static ModelSize of(const Model& model);
  static ModelSize uniform(double states, double actions, double successors,
                           std::optional<double> scattered) {
    return {states, states * actions, states * actions * successors, scattered};
  }
};

/// The kinds of run that differ in the memory that they take.
enum class Job {
  read,        ///< No more than holding the model, with a number or two for each state.
  discounted,  ///< Values with a discount and PageRank, which a shortcut may find in little memory.
  swept,       ///< The same where no shortcut applies.
  by_petsc,    ///< The same with a second matrix.
  undiscounted,
  stationary,
  solve_discounted,
  solve_undiscounted,
  verify_undiscounted,  ///< Or of a stationary distribution.
};

/// The peak over a run, loading included, in bytes summed over the ranks.
struct MemoryEstimate {
  /// No model of the size takes less, so a run that has less can be refused.
  double least;
  /// What to ask for. Multigrid and elimination take more, but only where it is free.
  double enough;
};

MemoryEstimate estimate_memory(Job job, const ModelSize& size, int ranks);

/// The fewest ranks whose parts of the model this build's indices can count.
int ranks_for_indices(const ModelSize& size);

/// The fewest ranks that also have enough memory, with so many bytes each.
int estimate_ranks(Job job, const ModelSize& size, double bytes_per_rank);

}  // namespace valuerank
