#include "io/text/byte_stream.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace valuerank {
namespace {

constexpr unsigned piece_size = 1U << 16U;

}  // namespace

ByteStream::ByteStream(std::string path)
    : path_(std::move(path)),
      gzip_(gzopen(path_.c_str(), "rb"), gzclose),
      gzip_output_(piece_size),
      archive_(nullptr, archive_read_free) {
  if (!gzip_) throw Error(Fault::bad_input, fmt::format("{}: {}", path_, std::strerror(errno)));
  gzbuffer(gzip_.get(), piece_size / 2);
  archive_.reset(archive_read_new());
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_format_tar,
                             archive_read_support_format_zip_streamable,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  const auto supply = [](archive* /*reader*/, void* self, const void** data) -> la_ssize_t {
    auto* stream = static_cast<ByteStream*>(self);
    *data = stream->gzip_output_.data();
    return stream->read_gzip();
  };
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
    throw damaged();
  }
  found_file_ = next_file();
}

bool ByteStream::plain() const {
  return gzdirect(gzip_.get()) != 0 && archive_filter_count(archive_.get()) == 1 && !is_archive();
}

bool ByteStream::read_into(std::string& text) {
  if (!found_file_) return false;
  const std::size_t size = text.size();
  text.resize(size + piece_size);
  const la_ssize_t length = archive_read_data(archive_.get(), &text[size], piece_size);
  text.resize(size + std::max<la_ssize_t>(length, 0));
  if (length < 0) throw damaged();
  return length > 0;
}

void ByteStream::check_archive() {
  if (!is_archive()) return;
  if (found_file_ && next_file()) {
    throw Error(Fault::bad_input,
                path_ + ": the archive holds several files; unpack it and name one of them");
  }
  // An archive ends before the gzip stream around it does, and so before its checksum.
  int rest = read_gzip();
  while (rest > 0) rest = read_gzip();
  if (rest < 0) throw damaged();
}

bool ByteStream::is_archive() const {
  const int format = archive_format(archive_.get());
  return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
}

bool ByteStream::next_file() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw damaged();
    if (archive_entry_filetype(entry) == AE_IFREG) return true;
  }
}

int ByteStream::read_gzip() {
  const int length = gzread(gzip_.get(), gzip_output_.data(), piece_size);
  // To gzread a stream that stops early has simply ended; only gzerror tells.
  // From zlib 1.3.2 on it tells only once, with the last of the data.
  if (gzip_status_ == Z_OK) gzerror(gzip_.get(), &gzip_status_);
  return length <= 0 && gzip_status_ != Z_OK ? -1 : length;
}

Error ByteStream::damaged() const {
  if (gzip_status_ == Z_ERRNO) return {Fault::internal, gzerror(gzip_.get(), nullptr)};
  const char* cause = archive_error_string(archive_.get());
  if (gzip_status_ != Z_OK) {
    cause = gzip_status_ == Z_BUF_ERROR ? "it stops early" : "its data is corrupt";
  }
  return {Fault::bad_input,
          fmt::format("{}: the compressed file is truncated or damaged ({}); fetch it again", path_,
                      cause != nullptr ? cause : "it cannot be unpacked")};
}

}  // namespace valuerank
