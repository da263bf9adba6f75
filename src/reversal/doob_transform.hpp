#pragma once

#include <optional>

#include "pagerank/blocks/block.hpp"
#include "valuerank/base/extended.hpp"

namespace valuerank {

/// The time reversal of a class's Doob transform, for a positive guess ν at its quasi-stationary
/// distribution. From j it moves to i with the chance ν[i]·Q[i][j]/ν[j] per step.
///
/// Its rows sum to λ where the guess is right. Otherwise λ lies between their least and greatest
/// sum (Collatz and Wielandt), and here what a row lacks of the greatest is its exit.
struct ReversedDoob {
  Block block;
  double least_deficit;  ///< Of a state's inflow, relative to its weight, against its outflow.
  double spread;         ///< Of the rows' sums.
};

/// Makes them for one class. All functions are collective.
class DoobTransformer {
 public:
  explicit DoobTransformer(const Block& block);

  [[nodiscard]] const Moves& inflows() const { return inflows_; }
  /// The chance per step of leaving each state, less the least chance of an exit. Taking that away
  /// changes no eigenvector, and keeps the digits of a λ near 0 or near 1.
  [[nodiscard]] std::span<const long double> outflows() const { return outflows_; }
  /// How large the chances are that the outflows were made from, and so how large their rounding.
  [[nodiscard]] double scale() const { return scale_; }

  /// The chance that was taken from all outflows, or where most steps exit, that they were taken
  /// from.
  [[nodiscard]] double offset() const { return offset_; }
  /// Changes the outflows by as much as the rounding of that may have, alike where they are alike.
  void jitter();
  /// What the exits add to the outflows.
  [[nodiscard]] std::span<const double> losses() const { return losses_; }

  /// The states' deficits are found by subtraction, unless they are `known`.
  [[nodiscard]] ReversedDoob reversed(std::span<const Extended> guess,
                                      std::optional<std::span<const long double>> known = {}) const;

 private:
  const Block& block_;
  Moves inflows_;
  Buffer<long double> outflows_;
  Buffer<double> losses_;
  double scale_ = 0, offset_ = 0;
};

}  // namespace valuerank
