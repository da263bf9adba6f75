#pragma once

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
  /// How large the chances are that each outflow was made from, and so how large its rounding.
  [[nodiscard]] std::span<const double> scales() const { return scales_; }

  /// Every state gets the further chance `margin` of an exit.
  [[nodiscard]] ReversedDoob reversed(std::span<const Extended> guess, double margin) const;

 private:
  const Block& block_;
  Moves inflows_;
  Buffer<long double> outflows_;
  Buffer<double> scales_;
};

}  // namespace valuerank
