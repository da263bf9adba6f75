#pragma once

#include <memory>
#include <string>
#include <vector>

#include "valuerank/base/error.hpp"

struct archive;
struct gzFile_s;

namespace valuerank {

/// A file's content from start to end, with any compression and any tar or zip wrapping taken off.
class ByteStream {
 public:
  explicit ByteStream(std::string path);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream() = default;

  /// Whether the content is the file's own bytes, so that it can be read at any offset.
  [[nodiscard]] bool plain() const;
  /// Appends some of the content to `text`, and returns false once there is no more.
  bool read_into(std::string& text);
  /// Refuses an archive that is damaged, or has several files so that the first may not be the one
  /// that is meant. Nothing can be read afterwards.
  void check_archive();

 private:
  [[nodiscard]] bool is_archive() const;
  bool next_file();
  int read_gzip();
  [[nodiscard]] Error damaged() const;

  std::string path_;
  // zlib takes off gzip and passes all else on, because libarchive ignores gzip's checksum.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> gzip_;
  std::vector<char> gzip_output_;
  int gzip_status_ = 0;  ///< The first error of zlib.
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool found_file_ = false;
};

}  // namespace valuerank
