#pragma once

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// Collective. The bytes that every rank can still take, sharing its machine and its control group
/// with the others there. 0 where the system does not say.
Count free_memory_per_rank(const Communicator& communicator);

/// The most bytes that this rank has held so far.
Count own_peak_memory();

}  // namespace valuerank
