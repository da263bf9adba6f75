#pragma once

#include <span>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"

namespace valuerank {

/// A view of compressed sparse rows.
struct RowsView {
  std::span<const Index> offsets;
  std::span<const Index> columns;
  std::span<const double> values;

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size()) - 1; }
  [[nodiscard]] Index entries() const { return offsets.back(); }
  [[nodiscard]] Index length(Index row) const { return offsets[row + 1] - offsets[row]; }
  [[nodiscard]] std::span<const Index> columns_of(Index row) const {
    return columns.subspan(offsets[row], length(row));
  }
};

/// Compressed sparse rows, built one row after another.
struct SparseRows {
  Buffer<Index> offsets = Buffer<Index>(1, 0);
  Buffer<Index> columns;
  Buffer<double> values;

  /// Growing copies the arrays, so large builders reserve an upper bound first.
  void reserve(Index row_count, Count entry_count) {
    offsets.reserve(static_cast<std::size_t>(row_count) + 1);
    columns.reserve(entry_count);
    values.reserve(entry_count);
  }
  void add(Index column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() {
    offsets.push_back(checked_cast<Index>(columns.size(), "the number of entries on one rank"));
  }

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size()) - 1; }
  [[nodiscard]] RowsView view() const { return {offsets, columns, values}; }
};

/// One rank's rows of a distributed square matrix, split as PETSc splits them. Columns ascend
/// within each row.
struct SplitRows {
  RowsView local;   ///< Columns that this rank owns, counted from its first state.
  RowsView remote;  ///< The other columns, as places in the rank's sorted list of ghosts.

  [[nodiscard]] Index rows() const { return local.rows(); }
  [[nodiscard]] Count entries() const { return Count{local.entries()} + remote.entries(); }
  [[nodiscard]] Index length(Index row) const { return local.length(row) + remote.length(row); }
};

/// Calls `visit(place, weight)` for a row of `matrix.local` and `matrix.remote`, in ascending order
/// of state. A place is an owned state, counted from `first`, or the number of rows plus a ghost's.
template <class Matrix, class Visit>
void for_each_in_order(Matrix& matrix, Index row, Index first, std::span<const Index> ghosts,
                       Visit visit) {
  auto& local = matrix.local;
  auto& remote = matrix.remote;
  const Index end = remote.offsets[row + 1];
  Index k = remote.offsets[row];
  for (; k < end && ghosts[remote.columns[k]] < first; ++k) {
    visit(local.rows() + remote.columns[k], remote.values[k]);
  }
  for (Index own = local.offsets[row]; own < local.offsets[row + 1]; ++own) {
    visit(local.columns[own], local.values[own]);
  }
  for (; k < end; ++k) visit(local.rows() + remote.columns[k], remote.values[k]);
}

}  // namespace valuerank
