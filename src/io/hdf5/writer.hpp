#pragma once

#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/hdf5/short_path.hpp"
#include "io/output/pending_file.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank::hdf5 {

/// Writes `count` elements of a dataset from `first` on. Not collective.
void write_slice(const Subject& subject, const Handle& dataset, hid_t type, Count first,
                 Count count, const void* elements);

/// A new HDF5 file of one-dimensional datasets, each holding the ranks' parts in rank order. It
/// appears under its name at `commit`, with checksums and sealed. Every function is collective.
///
/// HDF5 does not recover from a failure to write its own records, so the disk space for each object
/// is claimed before HDF5 hears of it.
class Writer {
 public:
  Writer(const Communicator& communicator, const std::string& path);

  /// `produce(put)` calls `put(value)` for each of this rank's `count` elements.
  template <class T, class Produce>
  void write(const std::string& name, Count count, Produce produce) {
    write_dataset(name, number_type<T>(), count, [&](const Append& append) {
      std::vector<T> block;
      produce([&](T value) {
        block.push_back(value);
        if (std::ssize(block) < block_length) return;
        append(block.data(), block_length);
        block.clear();
      });
      append(block.data(), std::ssize(block));
    });
  }

  template <class T>
  void write(const std::string& name, std::span<const T> values) {
    write_dataset(name, number_type<T>(), std::ssize(values),
                  [&](const Append& append) { append(values.data(), std::ssize(values)); });
  }

  /// Integers, or names padded to the longest: MPI-IO cannot write strings of variable length.
  void write_ids(const std::string& name, const StateIds& ids, Index count);

  /// Stores the first rank's attributes and the format's version, and puts the file in place.
  void commit(Attributes attributes);

 private:
  using Append = std::function<void(const void* elements, Count count)>;

  void write_dataset(const std::string& name, hid_t type, Count count,
                     const std::function<void(const Append&)>& produce);
  [[nodiscard]] Handle create_dataset(const std::string& name, hid_t type, hsize_t size) const;
  void create_groups_above(const std::string& name) const;
  void claim_space(Count bytes);

  Communicator communicator_;
  Subject subject_;
  io::PendingFile pending_;
  Count claimed_ = 0;
  ShortPath path_;
  Handle file_;
};

}  // namespace valuerank::hdf5
