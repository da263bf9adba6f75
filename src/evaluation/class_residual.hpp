#pragma once

#include "pagerank/blocks/each_class.hpp"

namespace valuerank {

/// The size of a residual of x = r + c·P·x, over some of the states.
struct ResidualSize {
  double norm = 0;     ///< l1.
  double largest = 0;  ///< A bound on any entry, with its rounding.

  static ResidualSize of(const ResidualSummary& summary) {
    return {summary.absolute_sum, std::max(summary.largest(), 0.0) + summary.greatest_rounding};
  }
  /// Takes in that over other states.
  void add(const ResidualSize& other) {
    norm += other.norm;
    largest = std::max(largest, other.largest);
  }
};

/// Collective. That of a carried output over a solved class whose block has the discount, for when
/// the chain's own rows are spent. `rewards` are per step, and all 0 if empty.
ResidualSize residual_in_class(const ClassPart& part, std::span<const double> rewards,
                               std::size_t output, double discount);

}  // namespace valuerank
