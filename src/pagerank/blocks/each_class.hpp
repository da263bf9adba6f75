#pragma once

#include <functional>
#include <vector>

#include "pagerank/blocks/block.hpp"
#include "pagerank/blocks/spent_rows.hpp"
#include "pagerank/class_schedule.hpp"

namespace valuerank {

/// A class, cut out of its chain together with its states' fields.
struct ClassPart {
  /// Calls `visit(chance per step, number)` for the transitions by which an owned state leaves.
  template <class Visit>
  void for_each_exit(Index state, Visit visit) const {
    for (Index k = exit_offsets[state]; k < exit_offsets[state + 1]; ++k) visit(exit_chances[k], k);
  }

  Block block;
  /// For each of the fields, an entry per owned state of the class.
  std::vector<Buffer<double>>& inputs;
  std::vector<Buffer<double>>& outputs;
  /// For each carried output, its value where each exit leads.
  const std::vector<Buffer<double>>& beyond;
  std::span<const Index> exit_offsets;
  std::span<const double> exit_chances;
  /// Whether the chain has lost the class's rows, so that this is the last chance to use them.
  bool spent = false;
};

/// It is collective over the block's ranks, which may be just one.
using ClassVisitor = std::function<void(ClassPart&, WorkMeter&)>;

/// Collective. Visits each class after those that it leads to, and stores the outputs as the
/// visitor leaves them. Returns false where the work limit has left classes unvisited. Given
/// `spent`, the chain loses the rows of a class that is most of it.
bool for_each_class(const Graph& chain, const Classes& classes, const ClassFields& fields,
                    const Tuning& tuning, WorkMeter& meter, const ClassVisitor& visit,
                    SpentRows* spent = nullptr);

/// Collective. The whole of an irreducible graph as a block, whose weights need not sum to 1.
Block whole_block(const Graph& graph);

}  // namespace valuerank
