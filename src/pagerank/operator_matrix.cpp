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

// PETSc's parallel matrix claims an operation that its local block has only where rows share their
// structure. Its Eisenstat preconditioner then fails, though it could do without.
void allow_eisenstat(Mat matrix) {
  Mat local = nullptr;
  PetscBool has_operation = PETSC_FALSE;
  check_petsc(MatMPIAIJGetSeqAIJ(matrix, &local, nullptr, nullptr));
  check_petsc(MatHasOperation(local, MATOP_MULT_DIAGONAL_BLOCK, &has_operation));
  if (has_operation == PETSC_FALSE)
    check_petsc(MatSetOperation(matrix, MATOP_MULT_DIAGONAL_BLOCK, nullptr));
}

// Room for so many entries, to be written by place.
void make_room(SparseRows& rows, Index row_count, Count entries) {
  rows.offsets.resize(Count{row_count} + 1);
  rows.columns.resize(checked_cast<Index>(entries, "the number of entries on one rank"));
  rows.values.resize(entries);
}

}  // namespace

OperatorMatrix::OperatorMatrix(const System& system, bool symmetrize) {
  const Equation equation = system.equation();
  const auto [local, remote] = equation.matrix;
  const Index rows = system.owned();
  system.communicator().agree([&] {
    make_room(local_, rows, Count{equation.matrix.local.entries()} + rows);
    make_room(remote_, rows, equation.matrix.remote.entries());
  });
  row_scales_.resize(symmetrize ? rows : 0);

  Index own = 0;
  Index other = 0;
  const auto add_local = [&](Index column, double value) {
    local_.columns[own] = column;
    local_.values[own++] = value;
  };
  for (Index row = 0; row < rows; ++row) {
    const double scale =
        symmetrize ? row_scales_[row] = symmetrizing_scale(equation.matrix, row) : 1;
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
        remote_.columns[other] = system.ghosts()[remote.columns[k]];
        remote_.values[other++] = factor * remote.values[k];
      }
    } else {
      add_local(row, 1);
    }
    local_.offsets[row + 1] = own;
    remote_.offsets[row + 1] = other;
  }

  // More of PETSc's preconditioners accept the sequential type.
  MPI_Comm communicator = system.communicator().handle();
  const Index states = system.partition().states();
  if (system.communicator().size() == 1) {
    remote_ = {};
    check_petsc(MatCreateSeqAIJWithArrays(communicator, rows, rows, local_.offsets.data(),
                                          local_.columns.data(), local_.values.data(),
                                          matrix_.out()));
  } else {
    check_petsc(MatCreateMPIAIJWithSplitArrays(
        communicator, rows, rows, states, states, local_.offsets.data(), local_.columns.data(),
        local_.values.data(), remote_.offsets.data(), remote_.columns.data(), remote_.values.data(),
        matrix_.out()));
    allow_eisenstat(get());
  }
}

void OperatorMatrix::scale_rows(std::span<double> b) const {
  for (std::size_t i = 0; i < row_scales_.size(); ++i) b[i] *= row_scales_[i];
}

}  // namespace valuerank
