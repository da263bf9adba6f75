#include "parallel/memory_pools.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "support/scratch_folder.hpp"

namespace valuerank::test {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;
using Rooms = std::vector<std::pair<Count, MemoryLimit>>;

// What a system with just these files has room for.
Rooms rooms_with(const Files& files) {
  const ScratchFolder folder;
  const std::filesystem::path root = folder.path(std::to_string(Communicator::world().rank()));
  for (const auto& [name, content] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  Rooms rooms;
  for (const MemoryPool& pool : memory_pools(root))
    rooms.emplace_back(pool.room.bytes, pool.room.limit);
  return rooms;
}

TEST(MemoryPools, AJobsLimitHoldsForItsTasksAndThePageCacheIsFree) {
  const std::string job = "sys/fs/cgroup/slurm/job_7/";
  EXPECT_EQ(rooms_with({{"proc/meminfo", "MemFree: 1 kB\nMemAvailable:   9 kB\n"},
                        {"proc/self/cgroup", "0::/slurm/job_7/task_0\n"},
                        {job + "memory.max", "8000\n"},
                        {job + "memory.current", "7900\n"},
                        {job + "memory.stat",
                         "anon 900\nfile 7000\nshmem 1000\ninactive_file 4000\nactive_file 2000\n"},
                        {job + "task_0/memory.max", "max\n"},
                        {job + "task_0/memory.current", "500\n"}}),
            (Rooms{{9216, MemoryLimit::machine}, {6100, MemoryLimit::control_group}}));
}

TEST(MemoryPools, AContainerShowsItsVersion1GroupAtTheRoot) {
  const std::string group = "sys/fs/cgroup/memory/";
  EXPECT_EQ(rooms_with({{"proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n0::/\n"},
                        {group + "memory.limit_in_bytes", "8000\n"},
                        {group + "memory.usage_in_bytes", "5000\n"},
                        {group + "memory.stat", "inactive_file 7\ntotal_inactive_file 3000\n"}}),
            (Rooms{{6000, MemoryLimit::control_group}}));
}

TEST(MemoryPools, UlimitsCountWhatIsMappedAlready) {
  EXPECT_EQ(rooms_with({{"proc/self/limits",
                         "Max data size       unlimited   unlimited   bytes\n"
                         "Max address space   10240       unlimited   bytes\n"},
                        {"proc/self/status", "VmSize:\t 4 kB\nVmData:\t 1 kB\n"}}),
            (Rooms{{6144, MemoryLimit::address_space}}));
  EXPECT_EQ(rooms_with({}), Rooms());
}

}  // namespace
}  // namespace valuerank::test
