#include "io/limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace valuerank {
namespace {

constexpr Count most_index = std::numeric_limits<Index>::max();

// The most that one rank could be given.
Count memory_limit() {
  auto bytes = static_cast<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit cap{}; getrlimit(resource, &cap) == 0) bytes = std::min(bytes, cap.rlim_cur);
  }
  return static_cast<Count>(bytes);
}

}  // namespace

Count most_states(int ranks) {
  constexpr Count bytes_per_state = 64;
  return std::min(most_index - 1, memory_limit() / bytes_per_state * ranks);
}

std::optional<std::string> excess_of(Count states, Count entries, int ranks) {
  constexpr Count bytes_per_entry = sizeof(Index) + sizeof(double);
  constexpr bool is_narrow = sizeof(Index) < sizeof(Count);
  const std::string widen = "build against a PETSc with 64-bit indices";
  if (states >= most_index) {
    return fmt::format("{} states are more than this build's limit, {}{}", states, most_index - 1,
                       is_narrow ? "; " + widen : "");
  }
  if (entries / ranks > most_index) {
    return fmt::format(
        "{} entries are more than this build's limit, {} per rank; use at least {} ranks, or {}",
        entries, most_index, (entries - 1) / most_index + 1, widen);
  }
  constexpr const char* no_room = "do not fit in memory; use more nodes";
  if (states - entries > most_states(ranks)) return fmt::format("{} states {}", states, no_room);
  if (entries / ranks > memory_limit() / bytes_per_entry) {
    return fmt::format("{} entries {}", entries, no_room);
  }
  return {};
}

}  // namespace valuerank
