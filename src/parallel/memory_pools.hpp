#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "valuerank/parallel/memory.hpp"

namespace valuerank {

/// A stock of memory that this process draws on, perhaps with others on its machine.
struct MemoryPool {
  MemoryRoom room;
  /// The same for all that share it. Empty for one of the process's own.
  std::string identity;
};

/// Those that the `proc` and `sys` folders under `root` tell of.
std::vector<MemoryPool> memory_pools(const std::filesystem::path& root);

/// The bytes on a line of /proc such as "VmHWM:  1234 kB", or 0 without one.
Count bytes_listed(const std::filesystem::path& file, std::string_view label);

}  // namespace valuerank
