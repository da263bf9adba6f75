#pragma once

#include "pagerank/system.hpp"
#include "valuerank/parallel/split_matrix.hpp"

namespace valuerank {

/// A system's I - c·M as a PETSc matrix, with rows of the identity for states that are not active.
class OperatorMatrix {
 public:
  /// Collective. With `symmetrize`, each row is divided by its greatest entry off the diagonal,
  /// which makes the matrix symmetric for any walk that picks uniformly among the neighbours in an
  /// undirected graph.
  OperatorMatrix(const System& system, bool symmetrize);

  [[nodiscard]] Mat get() const { return matrix_.get(); }
  /// Scales a right-hand side as the rows were scaled.
  void scale_rows(std::span<double> b) const;

 private:
  Buffer<double> row_scales_;
  SplitMatrix matrix_;
};

}  // namespace valuerank
