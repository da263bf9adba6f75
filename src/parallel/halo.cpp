#include "valuerank/parallel/halo.hpp"

#include <algorithm>

namespace valuerank {

Halo::Halo(const Partition& partition, std::span<const Index> ghosts)
    : communicator_(partition.communicator()), ghost_count_(static_cast<Index>(ghosts.size())) {
  const int ranks = communicator_.size();
  std::vector<Count> offsets(ranks + 1);
  for (int r = 0; r <= ranks; ++r) {
    offsets[r] = std::ranges::lower_bound(ghosts, partition.start_of(r)) - ghosts.begin();
  }
  ByRank<Index> wanted = communicator_.exchange(ghosts, offsets);
  for (int r = 0; r < ranks; ++r) {
    if (offsets[r] == offsets[r + 1] && wanted.of(r).empty()) continue;
    links_.push_back({r, static_cast<Index>(offsets[r]), static_cast<Index>(offsets[r + 1]),
                      wanted.offsets[r], wanted.offsets[r + 1]});
  }
  shared_ = std::move(wanted.items);
  for (Index& state : shared_) state -= partition.first();
}

}  // namespace valuerank
