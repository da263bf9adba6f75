#pragma once

#include <functional>
#include <span>

#include "valuerank/model/state_lookup.hpp"

namespace valuerank::hdf5 {

/// Collective. Looks up this rank's `count` ids in `wanted` among the states called `ids`, in
/// batches of bounded size. Every rank calls `take(first, states)` once for each batch, where
/// `first` is the batch's place in `wanted`.
void find_states(const Partition& partition, const StateIds& ids, const StateIds& wanted,
                 Index count, const std::function<void(Index, std::span<const Index>)>& take);

}  // namespace valuerank::hdf5
