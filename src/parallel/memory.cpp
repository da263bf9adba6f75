#include "valuerank/parallel/memory.hpp"

#include <limits>

#include "parallel/memory_pools.hpp"

namespace valuerank {
namespace {

constexpr const char* own_status = "/proc/self/status";

// Collective. The identities of the pools of all ranks on this machine.
std::vector<std::string> pools_on_machine(const Communicator& communicator,
                                          std::span<const MemoryPool> own) {
  std::vector<std::string> identities;
  for (const MemoryPool& pool : own) identities.push_back(pool.identity);
  if (communicator.size() == 1) return identities;
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  identities = Communicator(machine).gather_texts(identities);
  MPI_Comm_free(&machine);
  return identities;
}

}  // namespace

MemoryRoom room_per_rank(const Communicator& communicator) {
  const std::vector<MemoryPool> pools = memory_pools("/");
  const std::vector<std::string> all = pools_on_machine(communicator, pools);
  MemoryRoom own{std::numeric_limits<Count>::max(), MemoryLimit::unknown};
  for (const auto& [room, identity] : pools) {
    const Count sharers = identity.empty() ? 1 : std::ranges::count(all, identity);
    const Count share = std::max<Count>(room.bytes, 0) / sharers;
    if (share < own.bytes) own = {share, room.limit};
  }
  const Count least = communicator.min(own.bytes);
  const int limit = communicator.max(own.bytes == least ? static_cast<int>(own.limit) : 0);
  return {limit == 0 ? 0 : least, static_cast<MemoryLimit>(limit)};
}

Count own_memory() { return bytes_listed(own_status, "RssAnon:"); }

// getrusage would count the memory of whatever started this process.
Count own_peak_memory() { return bytes_listed(own_status, "VmHWM:"); }

}  // namespace valuerank
