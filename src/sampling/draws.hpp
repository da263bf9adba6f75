#pragma once

#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "valuerank/model/chain.hpp"

namespace valuerank {

// Both turn a number that is uniform in [0, 1) into a state, by bisection. The same number gives
// the same state on any number of ranks.

/// Draws the successors of this rank's states.
class Successors {
 public:
  /// Collective.
  explicit Successors(const Chain& chain);

  [[nodiscard]] bool none_for(Index row) const { return cumulative_.view().length(row) == 0; }
  void prefetch(Index row) const {
    // GCC drops the calls of a function that only prefetches.
    std::atomic_signal_fence(std::memory_order_acquire);
    for (const Index place : {cumulative_.offsets[row], cumulative_.offsets[row + 1]}) {
      __builtin_prefetch(cumulative_.values.data() + place);
      __builtin_prefetch(cumulative_.columns.data() + place);
    }
  }
  [[nodiscard]] Index draw(Index row, double uniform) const {
    // Without branches, which chance would defeat. The last entry takes what the others leave.
    Index place = cumulative_.offsets[row];
    for (Index length = cumulative_.offsets[row + 1] - place; length > 1; length -= length / 2) {
      place +=
          length / 2 * static_cast<Index>(cumulative_.values[place + length / 2 - 1] <= uniform);
    }
    return cumulative_.columns[place];
  }

 private:
  SparseRows cumulative_;
};

/// Draws from a distribution over all states, of which each rank knows only its own part.
class Lottery {
 public:
  /// Collective. The owned states' weights need not sum to 1.
  Lottery(const Partition& partition, std::span<const double> weights);

  [[nodiscard]] int winning_rank(double uniform) const { return place_in(rank_ends_, uniform); }
  /// Only the winning rank knows.
  [[nodiscard]] Index winner(double uniform) const {
    return first_ + place_in(state_ends_, uniform);
  }

 private:
  // Whole numbers add up alike in any grouping.
  using Tickets = __uint128_t;

  [[nodiscard]] Index place_in(std::span<const Tickets> ends, double uniform) const {
    const auto ticket = static_cast<Tickets>(uniform * static_cast<long double>(rank_ends_.back()));
    return static_cast<Index>(std::upper_bound(ends.begin(), ends.end() - 1, ticket) -
                              ends.begin());
  }

  Index first_;
  std::vector<Tickets> rank_ends_;
  Buffer<Tickets> state_ends_;
};

}  // namespace valuerank
