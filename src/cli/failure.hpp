#pragma once

#include "valuerank/parallel/rendezvous.hpp"

namespace valuerank {

/// For an error that every rank has. The first prints it, and all return its exit status.
int fail_together(const Communicator& world, const Error& error);

/// From now on the process ends with a message where an exception is not caught. It then removes
/// its unfinished files, as it does when a signal ends it.
///
/// A failure of one rank alone must end this way, so nothing may catch it. Catching unwinds the
/// stack, which closes files and solvers collectively, and so waits for ever for the other ranks.
void end_cleanly_on_failure();

/// While it lives, such an end takes the other ranks along.
class SharedFate {
 public:
  /// Collective.
  explicit SharedFate(const Communicator& world);
  SharedFate(const SharedFate&) = delete;
  SharedFate& operator=(const SharedFate&) = delete;
  ~SharedFate();

  /// Ends every rank, and returns the exit status if that could be done in order.
  [[nodiscard]] int end_all(const Error& error) const;

 private:
  Communicator world_;
  Rendezvous rendezvous_;
};

}  // namespace valuerank
