#include "io/output/temporary_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <fstream>
#include <random>

#include "valuerank/parallel/checksum.hpp"

// A name is .valuerank-DESTINATION-MACHINE-PROCESS-RANDOM. A lock would show more simply that its
// writer lives, but on NFS it blocks MPI-IO, and on Lustre other nodes may not see it.

namespace valuerank::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".valuerank-";
constexpr std::size_t tag_length = 17;

std::string tag_of(std::string_view text) {
  Checksum checksum;
  checksum.add(text);
  return fmt::format("{:016x}-", checksum.own());
}

// The same for processes that can see each other by id. Where /proc cannot show them, it is unique.
std::string machine_tag() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  const bool sees_itself = fs::read_symlink("/proc/self", unknown) == std::to_string(getpid());
  const std::string ids = fs::read_symlink("/proc/self/ns/pid", unknown);
  const bool known = sees_itself && !boot.empty() && !ids.empty();
  return tag_of(known ? boot + ids : std::to_string(std::random_device()()));
}

// Unlike a signal, this does not take a killed process that nobody has reaped for a living one.
bool has_ended(std::string_view process) {
  std::error_code failure;
  static_cast<void>(fs::read_symlink(fmt::format("/proc/{}/exe", process), failure));
  return failure == std::errc::no_such_file_or_directory;
}

bool is_abandoned(const fs::path& path, const fs::path& destination) {
  const std::string name = path.filename();
  struct stat status {};
  if (!name.starts_with(prefix) || name.size() <= prefix.size() + 2 * tag_length ||
      name[prefix.size() + tag_length - 1] != '-' || lstat(path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode) || status.st_uid != geteuid()) {
    return false;
  }
  const std::string_view tags = std::string_view(name).substr(prefix.size());
  if (tags.substr(tag_length).starts_with(machine_tag())) {
    const std::string_view rest = tags.substr(2 * tag_length);
    return has_ended(rest.substr(0, rest.find('-')));
  }
  using Clock = std::chrono::system_clock;
  const bool is_rival = tags.starts_with(tag_of(destination.filename().string()));
  return Clock::now() - Clock::from_time_t(status.st_mtime) >
         (is_rival ? std::chrono::minutes(2) : std::chrono::days(1));
}

// Fixed arrays, because a signal may come at any time and to any thread.
struct Note {
  std::atomic_flag taken, complete;
  std::array<char, PATH_MAX> path{};
};
std::array<Note, 8> notes;

}  // namespace

std::string temporary_name_for(const fs::path& destination) {
  return fs::path(destination)
      .replace_filename(fmt::format("{}{}{}{}-{:08x}", prefix,
                                    tag_of(destination.filename().string()), machine_tag(),
                                    getpid(), std::random_device()()));
}

void remove_abandoned_files(const fs::path& destination) {
  std::error_code failure;
  fs::directory_iterator entry(destination.has_parent_path() ? destination.parent_path() : ".",
                               failure);
  for (; !failure && entry != fs::directory_iterator(); entry.increment(failure)) {
    if (is_abandoned(entry->path(), destination)) unlink(entry->path().c_str());
  }
}

// A file that finds no place is left to `remove_abandoned_files`.
Unfinished::Unfinished(const std::string& path) {
  while (place_ < notes.size() && notes[place_].taken.test_and_set()) ++place_;
  if (place_ == notes.size() || path.size() >= PATH_MAX) return;
  Note& note = notes[place_];
  note.path[path.copy(note.path.data(), path.size())] = '\0';
  note.complete.test_and_set();
}

Unfinished::~Unfinished() {
  if (place_ == notes.size()) return;
  notes[place_].complete.clear();
  notes[place_].taken.clear();
}

void remove_unfinished_files() noexcept {
  for (const Note& note : notes) {
    if (note.complete.test()) unlink(note.path.data());
  }
}

}  // namespace valuerank::io
