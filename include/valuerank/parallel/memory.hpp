#pragma once

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

enum class MemoryLimit { unknown, machine, control_group, address_space, data_size };

/// Bytes that can still be taken, and what ends them. None where the limit is unknown.
struct MemoryRoom {
  Count bytes;
  MemoryLimit limit;
};

/// Collective. What every rank can still take, sharing its machine and its control groups with the
/// others there. The page cache counts as free, and swap does not.
MemoryRoom room_per_rank(const Communicator& communicator);
inline Count free_memory_per_rank(const Communicator& communicator) {
  return room_per_rank(communicator).bytes;
}

/// The bytes of data that this rank holds now.
Count own_memory();
/// The most bytes that this rank has held so far.
Count own_peak_memory();

}  // namespace valuerank
