#pragma once

#include <optional>

#include "verification/balance.hpp"
#include "verification/error_solver.hpp"

namespace valuerank {

/// Encloses solutions of a balance A·v = f. Given any h > 0 with A·h > 0, the solution is within
/// h·max(|R| / A·h) of a vector with residual R. All functions are collective.
class Encloser {
 public:
  /// Adds its passes over the transitions to `work`. It tries no means weaker than `first`.
  Encloser(const Balance& balance, double& work,
           ErrorSolver::Means first = ErrorSolver::Means::sweeps);

  /// Those that it has come to, and that a similar balance may start with.
  [[nodiscard]] ErrorSolver::Means means() const { return means_; }

  /// Refines `start` until the doubt is `precision` times the scale, or as near as it gets. Where
  /// nothing can be shown, the doubt is infinite.
  Enclosure enclose(std::span<const Quad> f, Buffer<Quad> start, Wide precision);

 private:
  [[nodiscard]] Wide unit(Index i) const;
  [[nodiscard]] Wide relative_size(std::span<const Wide> values) const;
  Wide refine(std::span<const Quad> f, Buffer<Quad>& v, Wide goal);
  void find_reach();

  const Balance& balance_;
  double& work_;
  ErrorSolver::Means means_;
  std::optional<SplitMatrix> scaled_;
  MatHandle transposed_;
  std::optional<ErrorSolver> solver_;
  Buffer<Wide> reach_;  ///< An h with A·h ≥ `unit`, or infinite where none was found.
};

}  // namespace valuerank
