#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>

#include "io/text/text_file.hpp"
#include "valuerank/base/sparse_rows.hpp"

namespace valuerank::petsc {

constexpr Count matrix_class = 1211216;
constexpr Count vector_class = 1211214;

/// From the machine's byte order to the files', which is big-endian, or back.
template <class T>
T swap_order(T value) {
  if constexpr (std::endian::native == std::endian::big) return value;
  if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
  } else {
    return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
  }
}

/// A matrix that PETSc has written, sparse or dense and with integers of 32 or 64 bits, or a vector
/// as a matrix of one column. MatLoad would hold the whole of a rank's part twice, and end the run
/// on a damaged file.
class BinaryMatrix {
 public:
  /// Collective. Checks the header against the file's size.
  explicit BinaryMatrix(const TextFile& file);

  [[nodiscard]] Count rows() const { return rows_; }
  [[nodiscard]] Count columns() const { return columns_; }
  [[nodiscard]] Count entries() const { return entries_; }
  [[nodiscard]] bool is_dense() const { return dense_; }

  /// These are collective, and the ranks' ranges of rows follow each other and cover all.
  /// Where each row starts among all entries, and where the last ends.
  [[nodiscard]] Buffer<Count> read_offsets(Count first, Count count);
  /// Finite entries, as they stand in the file but for the zeros of a dense one.
  [[nodiscard]] SparseRows read_rows(Count first, Count count, bool may_be_negative);

  [[nodiscard]] Error error(std::string_view cause, Count position = 0) const;

 private:
  void parse_header(const TextFile& file);
  template <class Stored, class Take>
  void read_numbers(Count byte, Count count, Take take);
  template <class Take>
  void read_integers(Count byte, Count count, Take take);

  Communicator communicator_;
  std::string path_;
  std::ifstream stream_;
  Count integer_bytes_ = 4;
  Count header_bytes_ = 0;
  Count rows_ = 0, columns_ = 1, entries_ = 0;
  bool dense_ = true;
};

}  // namespace valuerank::petsc
