#pragma once

#include <chrono>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// A meeting place for ranks that have failed without telling the others, which tells a failure of
/// all from a failure of some.
class Rendezvous {
 public:
  /// Collective.
  explicit Rendezvous(const Communicator& communicator) {
    MPI_Comm_dup(communicator.handle(), &private_);
  }
  Rendezvous(const Rendezvous&) = delete;
  Rendezvous& operator=(const Rendezvous&) = delete;
  ~Rendezvous() { MPI_Comm_free(&private_); }

  /// Whether every rank calls this in time. If not, the run can only be aborted.
  [[nodiscard]] bool all_arrive_within(std::chrono::milliseconds patience) const;

 private:
  MPI_Comm private_ = MPI_COMM_NULL;
};

}  // namespace valuerank
