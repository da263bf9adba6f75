#include "parallel/memory_pools.hpp"

#include <sys/stat.h>

#include <array>
#include <fstream>
#include <sstream>

namespace valuerank {
namespace {

using Path = std::filesystem::path;

// The number after `label` at the start of a line. "max" and "unlimited" are none.
std::optional<Count> number_listed(const Path& file, std::string_view label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(label)) continue;
    if (Count number = 0; std::istringstream(line.substr(label.size())) >> number) return number;
  }
  return {};
}

struct GroupFiles {
  const char *mount, *limit, *usage;
  // What counts as used, and is given up before the group runs out: mostly the page cache.
  std::array<const char*, 3> reclaimable;
};
constexpr GroupFiles version_1{"sys/fs/cgroup/memory",
                               "memory.limit_in_bytes",
                               "memory.usage_in_bytes",
                               {"total_active_file ", "total_inactive_file ", nullptr}};
constexpr GroupFiles version_2{"sys/fs/cgroup",
                               "memory.max",
                               "memory.current",
                               {"active_file ", "inactive_file ", "slab_reclaimable "}};

void add_group(const Path& group, const GroupFiles& files, std::vector<MemoryPool>& pools) {
  const auto limit = number_listed(group / files.limit, "");
  auto used = number_listed(group / files.usage, "");
  struct stat folder {};
  if (!limit || !used || stat(group.c_str(), &folder) != 0) return;
  for (const char* label : files.reclaimable) {
    if (label != nullptr) *used -= number_listed(group / "memory.stat", label).value_or(0);
  }
  // In containers, different groups have the same path.
  pools.push_back({{*limit - std::max<Count>(*used, 0), MemoryLimit::control_group},
                   fmt::format("group {} {}", folder.st_dev, folder.st_ino)});
}

// A batch system limits a job through its control group, or one above it.
void add_control_groups(const Path& root, std::vector<MemoryPool>& pools) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const GroupFiles& files = unified ? version_2 : version_1;
    Path group = root / files.mount;
    for (const Path& part : Path(line.substr(line.find('/')))) {
      add_group(group /= part.relative_path(), files, pools);
    }
  }
}

}  // namespace

Count bytes_listed(const Path& file, std::string_view label) {
  return number_listed(file, label).value_or(0) * 1024;
}

std::vector<MemoryPool> memory_pools(const Path& root) {
  std::vector<MemoryPool> pools;
  if (const auto available = number_listed(root / "proc/meminfo", "MemAvailable:")) {
    pools.push_back({{*available * 1024, MemoryLimit::machine}, "machine"});
  }
  add_control_groups(root, pools);
  const auto add_ulimit = [&](const char* name, const char* used, MemoryLimit kind) {
    if (const auto limit = number_listed(root / "proc/self/limits", name)) {
      pools.push_back({{*limit - bytes_listed(root / "proc/self/status", used), kind}, ""});
    }
  };
  add_ulimit("Max address space", "VmSize:", MemoryLimit::address_space);
  add_ulimit("Max data size", "VmData:", MemoryLimit::data_size);
  return pools;
}

}  // namespace valuerank
