#include "pagerank/operator_matrix.hpp"

#include <algorithm>

namespace valuerank {
namespace {

double symmetrizing_scale(const SplitRows& matrix, Index row) {
  double greatest = 0;
  for (Index k = matrix.local.offsets[row]; k < matrix.local.offsets[row + 1]; ++k) {
    if (matrix.local.columns[k] != row) greatest = std::max(greatest, matrix.local.values[k]);
  }
  for (Index k = matrix.remote.offsets[row]; k < matrix.remote.offsets[row + 1]; ++k) {
    greatest = std::max(greatest, matrix.remote.values[k]);
  }
  return greatest > 0 ? 1 / greatest : 1;
}

Buffer<double> symmetrizing_scales(const SplitRows& matrix) {
  Buffer<double> scales(matrix.rows());
  for (Index row = 0; row < matrix.rows(); ++row) scales[row] = symmetrizing_scale(matrix, row);
  return scales;
}

// Room for so many entries, to be written by place.
void make_room(SparseRows& rows, Index row_count, Count entries) {
  rows.offsets.resize(Count{row_count} + 1);
  rows.columns.resize(checked_cast<Index>(entries, "the number of entries on one rank"));
  rows.values.resize(entries);
}

SplitMatrix assemble(const System& system, std::span<const double> row_scales) {
  const Equation equation = system.equation();
  const auto [local, remote] = equation.matrix;
  const Index rows = system.owned();
  SparseRows new_local;
  SparseRows new_remote;
  system.communicator().agree([&] {
    make_room(new_local, rows, Count{equation.matrix.local.entries()} + rows);
    make_room(new_remote, rows, equation.matrix.remote.entries());
  });

  Index own = 0;
  Index other = 0;
  const auto add_local = [&](Index column, double value) {
    new_local.columns[own] = column;
    new_local.values[own++] = value;
  };
  for (Index row = 0; row < rows; ++row) {
    const double scale = row_scales.empty() ? 1 : row_scales[row];
    if (equation.is_active(row)) {
      const double factor = -equation.factor * scale;
      const Index end = local.offsets[row + 1];
      Index k = local.offsets[row];
      for (; k < end && local.columns[k] < row; ++k)
        add_local(local.columns[k], factor * local.values[k]);
      add_local(row, scale * equation.pivot(row));
      if (k < end && local.columns[k] == row) ++k;
      for (; k < end; ++k) add_local(local.columns[k], factor * local.values[k]);
      for (k = remote.offsets[row]; k < remote.offsets[row + 1]; ++k) {
        new_remote.columns[other] = system.ghosts()[remote.columns[k]];
        new_remote.values[other++] = factor * remote.values[k];
      }
    } else {
      add_local(row, 1);
    }
    new_local.offsets[row + 1] = own;
    new_remote.offsets[row + 1] = other;
  }
  return {system.partition(), std::move(new_local), std::move(new_remote)};
}

}  // namespace

OperatorMatrix::OperatorMatrix(const System& system, bool symmetrize)
    : row_scales_(symmetrize ? symmetrizing_scales(system.equation().matrix) : Buffer<double>()),
      matrix_(assemble(system, row_scales_)) {}

void OperatorMatrix::scale_rows(std::span<double> b) const {
  for (std::size_t i = 0; i < row_scales_.size(); ++i) b[i] *= row_scales_[i];
}

}  // namespace valuerank
