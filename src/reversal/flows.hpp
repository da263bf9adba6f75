#pragma once

#include <optional>

#include "pagerank/blocks/block.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/refine.hpp"
#include "pagerank/sweep_corrector.hpp"

namespace valuerank {

/// An iterate y of the balance y = y·J of a closed class's jump chain, which sums to 1. The
/// stationary distribution is proportional to y/rate.
///
/// It is held in extended precision, since the proof magnifies its residual by a hitting time. The
/// corrections come from the options' method, for which y is RLGL's history and the residual its
/// cash. All but the accessors are collective.
class Flows {
 public:
  /// `inflows` is the transpose of the block's moves. `start` is a guess at μ, or empty on all
  /// ranks.
  Flows(const Block& closed, const Moves& inflows, std::span<const double> start,
        SolverOptions options, WorkMeter& meter);

  [[nodiscard]] std::span<const long double> values() const {
    return std::span(y_).first(block_.owned());
  }
  [[nodiscard]] std::span<const double> residual() const { return residual_; }
  /// A bound on the l1 norm of y·J - y.
  [[nodiscard]] double imbalance() const { return norm_ + rounding_; }
  /// The part of that which no y would be free of.
  [[nodiscard]] double rounding() const { return rounding_; }
  /// Σ y/rate, the mean number of steps per jump.
  [[nodiscard]] double steps_per_jump() const { return steps_per_jump_; }
  [[nodiscard]] Buffer<double> distribution() const;
  /// Whether it has started from a checkpoint.
  [[nodiscard]] bool resumed() const { return resumed_; }

  /// What `auto` may use from now on.
  void allow(Means means);
  /// Uses this method instead.
  void use(std::unique_ptr<Corrector> corrector);
  /// Returns whether the imbalance has come down to `wanted`, or as far as rounding lets it.
  bool balance(double wanted);
  /// Multiplies each entry by its factor.
  void scale(std::span<const double> factors);

 private:
  // `expected` is a guess at the imbalance.
  void measure(double expected);
  template <class Real>
  void find_residual(std::span<Real> y);

  const Block& block_;
  const Moves& inflows_;
  SolverOptions options_;
  WorkMeter& meter_;
  Buffer<long double> y_;  // For each place of the inflows.
  Buffer<double> lacks_;   // What rounding has left of 1 in each row of the moves.
  Buffer<double> history_, residual_;
  double norm_ = 0, rounding_ = 0, steps_per_jump_ = 0;
  bool checks_steps_ = true, resumed_ = false;
  Kept kept_;
  std::optional<System> system_;
  std::optional<Refiner> refiner_;
};

}  // namespace valuerank
