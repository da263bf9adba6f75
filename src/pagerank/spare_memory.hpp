#pragma once

// Multigrid and elimination take several times the model's memory, so a solve turns to them only
// where that is free.

#include <functional>
#include <optional>
#include <string_view>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// What the levels of a mesh need, beyond the model.
constexpr double multigrid_bytes(double transitions, double states) {
  return 60 * transitions + 250 * states;
}

/// Collective. Whether each rank can take as many more bytes as any asks for. If not, the
/// `SpareMemory` in force hears of it, unless the `method` has no name.
bool can_spare(const Communicator& communicator, Count bytes, std::string_view method);

/// While it lives, it rules `can_spare` in this process.
class SpareMemory {
 public:
  /// Is told of a method that was left out, and what a rank would have needed in all.
  using Listener = std::function<void(std::string_view method, double bytes_per_rank)>;

  /// `bytes_per_rank` takes the place of the system's limits.
  SpareMemory(std::optional<double> bytes_per_rank, Listener listener);
  SpareMemory(const SpareMemory&) = delete;
  SpareMemory& operator=(const SpareMemory&) = delete;
  ~SpareMemory();

 private:
  friend bool can_spare(const Communicator& communicator, Count bytes, std::string_view method);

  std::optional<double> bytes_per_rank_;
  Listener listener_;
  const SpareMemory* outer_;
};

}  // namespace valuerank
