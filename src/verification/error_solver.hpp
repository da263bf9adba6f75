#pragma once

#include <optional>

#include "valuerank/parallel/petsc.hpp"

namespace valuerank {

/// PETSc's solvers, to find an error from its residual. Nothing that they return is trusted. All
/// functions are collective.
class ErrorSolver {
 public:
  enum class Means { plain, sweeps, factors, multigrid };

  /// Solves with `matrix`, until the residual has shrunk by `reduction`. All means but the plain
  /// one work from `assembled`, which need only be near it. Both must outlive the solver.
  ErrorSolver(const Communicator& communicator, Mat matrix, Mat assembled, Means means,
              double reduction);

  /// Returns whether it converged.
  bool solve(std::span<double> residual, std::span<double> error);
  /// In the last solve.
  [[nodiscard]] Index iterations() const;

  /// What to try once these means have failed, if anything.
  [[nodiscard]] std::optional<Means> next_means() const;

 private:
  Communicator communicator_;
  Means means_;
  KspHandle solver_;
};

}  // namespace valuerank
