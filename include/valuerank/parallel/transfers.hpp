#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// Messages in flight. Their memory must stay in place until `wait` returns. Between two ranks,
/// messages with the same tag are matched in order. Empty messages are not sent.
class Transfers {
 public:
  Transfers(Communicator communicator, int tag) : communicator_(communicator), tag_(tag) {}

  void send(std::span<const std::byte> bytes, int rank);
  void receive(std::span<std::byte> bytes, int rank);
  /// Lets MPI move data without blocking.
  void progress();
  void wait();

 private:
  Communicator communicator_;
  int tag_;
  std::vector<MPI_Request> requests_;
};

}  // namespace valuerank
