#include "pagerank/spare_memory.hpp"

#include <utility>

#include "valuerank/parallel/memory.hpp"

namespace valuerank {
namespace {

const SpareMemory* in_force = nullptr;

}  // namespace

bool can_spare(const Communicator& communicator, Count bytes, std::string_view method) {
  // Asking the system takes longer than a small solve.
  constexpr Count surely_free = Count{32} << 20U;
  bytes = communicator.max(bytes);
  if (bytes <= surely_free) return true;
  const auto in_all = static_cast<double>(bytes + communicator.max(own_memory()));
  const bool fits = in_force != nullptr && in_force->bytes_per_rank_
                        ? in_all <= *in_force->bytes_per_rank_
                        : bytes <= free_memory_per_rank(communicator);
  if (!fits && in_force != nullptr && !method.empty()) in_force->listener_(method, in_all);
  return fits;
}

SpareMemory::SpareMemory(std::optional<double> bytes_per_rank, Listener listener)
    : bytes_per_rank_(bytes_per_rank),
      listener_(std::move(listener)),
      outer_(std::exchange(in_force, this)) {}

SpareMemory::~SpareMemory() { in_force = outer_; }

}  // namespace valuerank
