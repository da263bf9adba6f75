#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/output/temporary_files.hpp"
#include "valuerank/parallel/communicator.hpp"

namespace valuerank::io {

/// A new file that all ranks write under a temporary name beside its destination. `commit` puts it
/// in place in one step. Without that it is removed, and the destination stays as it was.
class PendingFile {
 public:
  /// Collective. Follows symbolic links, and refuses to replace anything but a writable regular
  /// file.
  PendingFile(const Communicator& communicator, std::string path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& temporary_path() const { return temporary_; }

  /// Collective. Claims the disk space for the bytes [first, end), so that a full disk shows now.
  void reserve(Count first, Count end) const;
  void write_at(Count offset, std::string_view bytes) const;
  /// Collective. Adds the first rank's bytes after all that has been written.
  void append(std::string_view bytes) const;
  /// Collective. Waits until every rank's bytes are on disk.
  void sync() const;
  /// Collective. The same, then replaces the destination, keeping its permissions.
  void commit();

 private:
  void create();
  void keep_permissions() const;
  void discard() noexcept;
  void require(bool succeeded) const;
  [[noreturn]] void fail(std::string_view cause) const;

  Communicator communicator_;
  std::string path_;
  std::string destination_;  ///< On the first rank, `path_` with its links followed.
  std::string temporary_;
  std::optional<Unfinished> unfinished_;
  int descriptor_ = -1;
  bool must_remove_ = false;
};

/// Collective. Clears away what killed runs have left beside `path`, and then fails as a
/// PendingFile would if it cannot be written.
void prepare_to_write(const Communicator& communicator, const std::string& path);

}  // namespace valuerank::io
