#include "io/hdf5/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/checksums.hpp"
#include "io/hdf5/text.hpp"

namespace valuerank::hdf5 {

Dataset::Dataset(const Subject& file_subject, const Handle& file, const std::string& name,
                 bool checked)
    : subject_(file_subject.part(name)),
      dataset_(subject_.own(H5Dopen2(file.get(), name.c_str(), H5P_DEFAULT))),
      stored_type_(subject_.own(H5Dget_type(dataset_.get()))),
      checked_(checked) {
  const Handle space = subject_.own(H5Dget_space(dataset_.get()));
  const int dimensions = subject_.check(H5Sget_simple_extent_ndims(space.get()));
  if (dimensions != 1) refuse(fmt::format("has {} dimensions, but must have one", dimensions));
  size_ = subject_.check(H5Sget_simple_extent_npoints(space.get()));

  // A chunk that does not fit the cache would be decompressed again for each block read from it.
  const Handle layout = subject_.own(H5Dget_create_plist(dataset_.get()));
  if (H5Pget_nfilters(layout.get()) <= 0) return;
  hsize_t chunk = 0;
  subject_.check(H5Pget_chunk(layout.get(), 1, &chunk));
  const Handle access = subject_.own(H5Pcreate(H5P_DATASET_ACCESS));
  // The file may hold a variable-length string in more bytes than its pointer takes.
  const std::size_t chunk_bytes =
      chunk * std::max<std::size_t>(H5Tget_size(stored_type_.get()), 16);
  subject_.check(H5Pset_chunk_cache(access.get(), 1, chunk_bytes, 1));
  dataset_ = Handle();
  dataset_ = subject_.own(H5Dopen2(file.get(), name.c_str(), access.get()));
}

void Dataset::require_size(Count expected, std::string_view reason) const {
  if (size_ != expected) {
    refuse(fmt::format("has {} elements, but must have {}: {}", size_, expected, reason));
  }
}

StateIds Dataset::read_ids(Count first, Count count) const {
  if (H5Tget_class(stored_type_.get()) == H5T_STRING) return read_names(first, count);
  Buffer<std::int64_t> numbers = read<std::int64_t>(first, count);
  // HDF5 clips what does not fit, so the largest number may stand for a larger unsigned one.
  const auto clipped = std::ranges::find(numbers, std::numeric_limits<std::int64_t>::max());
  if (clipped != numbers.end() && H5Tget_sign(stored_type_.get()) == H5T_SGN_NONE) {
    refuse(first + (clipped - numbers.begin()), "the id is too large for a signed 64-bit integer");
  }
  return StateIds::numbers(std::move(numbers));
}

void Dataset::require_intact(const Communicator& communicator) const {
  if (!checked_) return;
  const std::uint64_t found = read_so_far_.total(communicator);
  communicator.agree(
      [&] { require_checksum(subject_, read_attributes(subject_, dataset_), found); });
}

void Dataset::refuse(Count place, std::string_view cause) const {
  subject_.fail(fmt::format("element {}: {}", place, cause), place);
}

void Dataset::read_numbers(hid_t type, Count first, Count count, void* values) const {
  const H5T_class_t stored = H5Tget_class(stored_type_.get());
  const bool real = H5Tget_class(type) == H5T_FLOAT;
  // h5py stores booleans as an enumeration.
  if (stored != H5T_INTEGER && !(real && (stored == H5T_FLOAT || stored == H5T_ENUM))) {
    refuse(real ? "must hold real numbers" : "must hold integers");
  }
  read_so_far_.move_to(first);
  for (Count done = 0; done < count; done += block_length) {
    const Count length = std::min(block_length, count - done);
    void* block = static_cast<std::byte*>(values) + done * H5Tget_size(type);
    read_block(type, first + done, length, block);
    if (!checked_) continue;
    if (real && stored == H5T_INTEGER) {
      for (const double value : std::span(static_cast<const double*>(block), length)) {
        read_so_far_.add(std::llrint(value));
      }
    } else {
      add_elements(read_so_far_, type, block, length);
    }
  }
}

void Dataset::read_block(hid_t type, Count first, Count count, void* values) const {
  const Slice slice(subject_, dataset_, first, count);
  subject_.check(H5Dread(dataset_.get(), type, slice.in_memory.get(), slice.in_file.get(),
                         H5P_DEFAULT, values));
}

StateIds Dataset::read_names(Count first, Count count) const {
  Buffer<char> letters;
  Buffer<std::int64_t> offsets{0};
  offsets.reserve(count + 1);
  read_so_far_.move_to(first);
  const Count step = 1 + block_length / static_cast<Count>(H5Tget_size(stored_type_.get()));
  for (Count done = 0; done < count; done += step) {
    const Count length = std::min(step, count - done);
    read_texts(
        subject_, stored_type_, length,
        [&](hid_t type, void* memory) { read_block(type, first + done, length, memory); },
        [&](std::string_view name) {
          letters.insert(letters.end(), name.begin(), name.end());
          offsets.push_back(std::ssize(letters));
          if (checked_) read_so_far_.add(name);
        });
  }
  return StateIds::names(std::move(letters), std::move(offsets));
}

}  // namespace valuerank::hdf5
