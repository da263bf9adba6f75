#include "valuerank/parallel/memory.hpp"

#include <filesystem>
#include <fstream>
#include <string>

namespace valuerank {
namespace {

// The size on a line such as "VmHWM:  1234 kB", or 0 without one.
Count bytes_listed(const char* path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return std::stoll(line.substr(label.size())) * 1024;
  }
  return 0;
}

// A batch system limits a job through its control group, or one above it.
Count within_control_groups(Count free) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path group = root;
    for (const auto& part : std::filesystem::path(line.substr(line.find('/')))) {
      group /= part.relative_path();
      Count limit = 0;
      Count used = 0;
      if (std::ifstream(group / (unified ? "memory.max" : "memory.limit_in_bytes")) >> limit &&
          std::ifstream(group / (unified ? "memory.current" : "memory.usage_in_bytes")) >> used) {
        free = std::min(free, limit - used);
      }
    }
  }
  return free;
}

int ranks_on_machine(const Communicator& communicator) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  const int ranks = Communicator(machine).size();
  MPI_Comm_free(&machine);
  return ranks;
}

}  // namespace

Count free_memory_per_rank(const Communicator& communicator) {
  const Count free = within_control_groups(bytes_listed("/proc/meminfo", "MemAvailable:"));
  return communicator.min(free / ranks_on_machine(communicator));
}

Count own_peak_memory() {
  // getrusage would count the memory of whatever started this process.
  return bytes_listed("/proc/self/status", "VmHWM:");
}

}  // namespace valuerank
