#pragma once

#include <span>

#include "io/hdf5/handle.hpp"
#include "valuerank/model/state_ids.hpp"
#include "valuerank/parallel/checksum.hpp"

namespace valuerank::hdf5 {

/// A one-dimensional dataset that one rank reads. Only `require_intact` communicates.
class Dataset {
 public:
  Dataset(const Subject& file_subject, const Handle& file, const std::string& name, bool checked);

  [[nodiscard]] Count size() const { return size_; }
  /// `reason` explains the length, as in "one per row".
  void require_size(Count expected, std::string_view reason) const;

  /// The elements from `first` on, converted from any width. Integers must be stored as integers.
  template <class T>
  [[nodiscard]] Buffer<T> read(Count first, Count count) const {
    Buffer<T> values(count);
    read_into(first, std::span(values));
    return values;
  }
  /// The same. An integer that does not fit is clipped.
  template <class T>
  void read_into(Count first, std::span<T> values) const {
    read_numbers(number_type<T>(), first, std::ssize(values), values.data());
  }
  /// Integers or names.
  [[nodiscard]] StateIds read_ids(Count first, Count count) const;

  /// Collective, once the ranks together have read each element just once through their objects.
  /// Refuses a dataset that is `checked` and differs from what was written.
  void require_intact(const Communicator& communicator) const;

  /// Refuses the file because of the element at `place`.
  [[noreturn]] void refuse(Count place, std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view cause) const { subject_.fail(cause); }

 private:
  void read_numbers(hid_t type, Count first, Count count, void* values) const;
  void read_block(hid_t type, Count first, Count count, void* values) const;
  [[nodiscard]] StateIds read_names(Count first, Count count) const;

  Subject subject_;
  Handle dataset_;
  Handle stored_type_;
  Count size_ = 0;
  bool checked_;
  mutable Checksum read_so_far_;
};

}  // namespace valuerank::hdf5
