#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "valuerank/pagerank/options.hpp"
#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// A line on standard error that follows a solve, and is wiped when this object ends. It shows only
/// to someone at a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(const Communicator& communicator)
      : wanted_(communicator.rank() == 0 && watched()) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) replace_line("");
  }

  void show(const Progress& progress) {
    if (!wanted_) return;
    const Clock::time_point now = Clock::now();
    if (shown_ && now - last_ < std::chrono::milliseconds(200)) return;
    replace_line(fmt::format("{:.0f} s, {:.1f} passes, error about {:.1e}",
                             std::chrono::duration<double>(now - start_).count(), progress.work,
                             progress.error));
    last_ = now;
    shown_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Open MPI 5 passes on only whole lines, so this goes up by one and then ends that.
  static void replace_line(std::string_view text) {
    fmt::print(stderr, "\r\033[K{}\033[A\n", text);
  }

  // mpirun hands its ranks a pipe, so ask where its own standard error leads.
  static bool watched() {
    if (isatty(STDERR_FILENO) != 0) return true;
    if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return false;
    std::error_code unknown;
    const std::string launchers =
        std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unknown);
    return launchers.starts_with("/dev/pts/") || launchers.starts_with("/dev/tty");
  }

  bool wanted_;
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_;
};

}  // namespace valuerank
