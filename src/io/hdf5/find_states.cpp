#include "io/hdf5/find_states.hpp"

#include <vector>

namespace valuerank::hdf5 {

void find_states(const Partition& partition, const StateIds& ids, const StateIds& wanted,
                 Index count, const std::function<void(Index, std::span<const Index>)>& take) {
  constexpr Index batch = 1 << 16;
  const StateLookup lookup(partition, ids);
  for (Index first = 0; partition.communicator().any(first < count);) {
    std::vector<std::string> texts(std::min(batch, count - first));
    for (Index k = 0; k < std::ssize(texts); ++k) texts[k] = wanted.text(first + k);
    take(first, lookup.find(texts));
    first += static_cast<Index>(texts.size());
  }
}

}  // namespace valuerank::hdf5
