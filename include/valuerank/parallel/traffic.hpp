#pragma once

#include "valuerank/base/index.hpp"

namespace valuerank {

/// What one rank has sent to others.
struct Traffic {
  Count bytes = 0;     ///< In `messages`.
  Count messages = 0;  ///< From one rank to one other.
  Count collectives = 0;
  /// Those of the collectives in which a rank has a word for each other rank.
  Count all_to_alls = 0;

  [[nodiscard]] Traffic since(const Traffic& earlier) const {
    return {bytes - earlier.bytes, messages - earlier.messages, collectives - earlier.collectives,
            all_to_alls - earlier.all_to_alls};
  }
};

/// Since the process began. It includes what PETSc logs of its own, but not what the libraries that
/// PETSc calls send, such as hypre and MUMPS.
Traffic traffic_so_far();

/// This layer's count of its own calls to MPI.
Traffic& own_traffic();

}  // namespace valuerank
