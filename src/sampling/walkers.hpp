#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "valuerank/base/random.hpp"
#include "valuerank/parallel/look_up.hpp"

namespace valuerank {

/// The random numbers of one step of one walk. The complement keeps them apart from those that a
/// generator draws from the same seed.
inline KeyedRandom random_for_step(std::uint64_t seed, Count walk, Count step) {
  return {seed, ~static_cast<std::uint64_t>(walk), static_cast<std::uint64_t>(step)};
}

/// Collective. Runs `Walker{walk}` for each walk in [first, end). `advance(walker)` takes one step,
/// and returns the rank that is to take the next, or nothing once the walk is over.
/// `prefetch(walker)` is called shortly before, for many walkers, so that their cache misses
/// overlap.
///
/// New walkers start only as others finish, so a rank that attracts them all still holds few.
template <class Walker, class Prefetch, class Advance>
void run_walkers(const Communicator& communicator, Count first, Count end, Prefetch prefetch,
                 Advance advance) {
  constexpr std::size_t group_size = 64;
  const Count most_under_way = static_cast<Count>(batch_size(communicator)) * communicator.size();
  std::vector<Buffer<Walker>> boxes(communicator.size());
  std::vector<Walker> group;
  const auto step_group = [&] {
    for (const Walker& walker : group) prefetch(walker);
    std::size_t kept = 0;
    for (Walker& walker : group) {
      const std::optional<int> rank = advance(walker);
      if (rank == communicator.rank()) {
        group[kept++] = walker;
      } else if (rank) {
        boxes[*rank].push_back(walker);
      }
    }
    group.resize(kept);
  };
  const auto admit = [&](const Walker& walker) {
    while (group.size() == group_size) step_group();
    group.push_back(walker);
  };

  ByRank<Walker> arrived;
  for (Count under_way = 0; first < end || under_way > 0;) {
    const Count last = std::min(end, first + most_under_way - under_way);
    for (Count walk = first + communicator.rank(); walk < last; walk += communicator.size()) {
      admit(Walker{walk});
    }
    first = last;
    for (const Walker& walker : arrived.items) admit(walker);
    while (!group.empty()) step_group();
    arrived = send_boxes(communicator, boxes);
    under_way = communicator.sum<Count>(std::ssize(arrived.items));
  }
}

}  // namespace valuerank
