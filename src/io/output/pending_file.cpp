#include "io/output/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace valuerank::io {
namespace {

namespace fs = std::filesystem;

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  std::error_code not_a_link;
  constexpr int most_links = 64;
  // A cycle of links ends here, and is refused when the file is opened.
  for (int links = 0; links < most_links && fs::is_symlink(path, not_a_link); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// So that a new name outlives a power failure. Some file systems cannot, and need not.
void sync_folder_of(const fs::path& file) {
  const int folder = open((file.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

PendingFile::PendingFile(const Communicator& communicator, std::string path)
    : communicator_(communicator), path_(std::move(path)) {
  const bool first = communicator_.rank() == 0;
  communicator_.agree([&] {
    if (first) create();
  });
  communicator_.broadcast(temporary_);
  unfinished_.emplace(temporary_);
  try {
    communicator_.agree([&] {
      if (first) return;
      descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
      if (descriptor_ < 0 && errno == ENOENT) fail("not all ranks share its folder");
      require(descriptor_ >= 0);
    });
  } catch (const SharedError&) {
    discard();
    throw;
  }
}

PendingFile::~PendingFile() { discard(); }

void PendingFile::reserve(Count first, Count end) const {
  communicator_.agree([&] {
    if (communicator_.rank() != 0) return;
    errno = posix_fallocate(descriptor_, first, end - first);
    const bool unsupported = errno == EOPNOTSUPP || errno == EINVAL;
    require(errno == 0 || unsupported);
    if (unsupported) {
      const std::string zeros(1 << 20, '\0');
      for (Count offset = first; offset < end; offset += std::ssize(zeros)) {
        write_at(offset, std::string_view(zeros).substr(0, end - offset));
      }
    }
    // Zeros, ours or the C library's, must arrive before another rank's data does.
    if (communicator_.size() > 1 || unsupported) require(fsync(descriptor_) == 0);
  });
}

void PendingFile::write_at(Count offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    require(written > 0);
    bytes.remove_prefix(written);
    offset += written;
  }
}

void PendingFile::append(std::string_view bytes) const {
  communicator_.agree([&] {
    if (communicator_.rank() != 0) return;
    const off_t end = lseek(descriptor_, 0, SEEK_END);
    require(end >= 0);
    write_at(end, bytes);
  });
}

void PendingFile::sync() const {
  // A network file system may report a failed write only here.
  communicator_.agree([&] { require(fsync(descriptor_) == 0); });
}

void PendingFile::commit() {
  sync();
  communicator_.agree([&] {
    if (communicator_.rank() != 0) return;
    keep_permissions();
    require(std::rename(temporary_.c_str(), destination_.c_str()) == 0);
    must_remove_ = false;
    sync_folder_of(destination_);
  });
}

void PendingFile::create() {
  struct stat existing {};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  require(exists || errno == ENOENT);  // Which also rules out a cycle of links.
  if (exists && !S_ISREG(existing.st_mode)) fail("it exists and is not a regular file");
  require(!exists || access(path_.c_str(), W_OK) == 0);

  destination_ = follow_links(path_);
  temporary_ = temporary_name_for(destination_);
  // What replaces a file stays private until it has that file's permissions.
  descriptor_ =
      open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  require(descriptor_ >= 0);
  must_remove_ = true;
}

// As far as the user's rights and the file system allow: the result matters more than its mode.
void PendingFile::keep_permissions() const {
  struct stat existing {};
  if (stat(destination_.c_str(), &existing) != 0) return;
  const bool same_group = fchown(descriptor_, existing.st_uid, existing.st_gid) == 0 ||
                          fchown(descriptor_, static_cast<uid_t>(-1), existing.st_gid) == 0;
  fchmod(descriptor_, existing.st_mode & (S_IRWXU | (same_group ? S_IRWXG : 0) | S_IRWXO));
}

void PendingFile::discard() noexcept {
  if (descriptor_ >= 0) close(descriptor_);
  if (must_remove_) unlink(temporary_.c_str());
}

void PendingFile::require(bool succeeded) const {
  if (!succeeded) fail(std::strerror(errno));
}

void PendingFile::fail(std::string_view cause) const {
  throw Error(Fault::internal, fmt::format("cannot write {}: {}", path_, cause));
}

void prepare_to_write(const Communicator& communicator, const std::string& path) {
  communicator.agree([&] {
    if (communicator.rank() == 0) remove_abandoned_files(follow_links(path));
  });
  PendingFile(communicator, path).reserve(0, 1);
}

}  // namespace valuerank::io
