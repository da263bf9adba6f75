#pragma once

#include <span>

#include "valuerank/parallel/partition.hpp"

namespace valuerank {

/// Collective. The owned states' classes, which count from 0 in any order, numbered anew in the
/// order of their first states.
Buffer<Index> number_by_first_states(const Partition& states, std::span<const Index> class_of);

}  // namespace valuerank
