#pragma once

#include <hdf5.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank::hdf5 {

/// Stored in each file that we write. Raise it when older programs would misread the layout.
constexpr std::int64_t format_version = 1;
constexpr const char* format_version_name = "format_version";

/// How many elements one read or write moves, which bounds its memory.
constexpr Count block_length = 1 << 20;

void silence_error_stacks();

/// Owns one HDF5 object of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t get() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The file or dataset that is being worked on. It turns failures into Errors that name it, in
/// place of the stack that HDF5 would print.
class Subject {
 public:
  Subject(Fault fault, std::string name);

  /// Something inside this subject.
  [[nodiscard]] Subject part(std::string_view name) const;

  [[noreturn]] void fail(std::string_view cause, Count position = 0) const;

  /// Passes on what an HDF5 call returned, unless that means failure.
  template <class Status>
  Status check(Status status) const {
    if (status < 0) fail_as_hdf5_did();
    return status;
  }
  [[nodiscard]] Handle own(hid_t id) const { return Handle(check(id)); }

 private:
  [[noreturn]] void fail_as_hdf5_did() const;

  Fault fault_;
  std::string name_;
};

template <class T>
hid_t number_type() {
  if constexpr (std::is_same_v<T, double>) {
    return H5T_NATIVE_DOUBLE;
  } else {
    static_assert(std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::int64_t>);
    return sizeof(T) == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64;
  }
}

/// UTF-8 text of `width` bytes padded with zeros, or of any length for H5T_VARIABLE.
Handle text_type(const Subject& subject, std::size_t width);

/// The properties for opening a file on all ranks through MPI-IO. Transfers stay independent, since
/// a collective write to a full disk hangs or loses data.
Handle parallel_access(const Subject& subject, const Communicator& communicator);

/// The elements [first, first + count) of a one-dimensional dataset, and an array for them.
struct Slice {
  Slice(const Subject& subject, const Handle& dataset, hsize_t first, hsize_t count);

  Handle in_memory;
  Handle in_file;
};

}  // namespace valuerank::hdf5
