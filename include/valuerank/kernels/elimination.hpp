#pragma once

#include <span>
#include <vector>

#include "valuerank/base/index.hpp"

namespace valuerank {

/// A small dense system (leak[i] + Σ w[i][j])·x[i] = b[i] + Σ w[i][j]·x[j], with sums over j ≠ i.
///
/// It is solved in the manner of Grassmann, Taksar and Heyman: pivots are sums of weights and
/// leaks, never differences, so however small the leaks are, the pivots keep their digits.
class Elimination {
 public:
  /// Starts a system of `size` unknowns with all weights and leaks zero.
  void reset(Index size);
  double& weight(Index row, Index column) { return weights_[row * size_ + column]; }
  double& leak(Index row) { return leaks_[row]; }

  /// Replaces b by x, and spoils the weights.
  void solve(std::span<double> b);

 private:
  Index size_ = 0;
  std::vector<double> weights_;
  std::vector<double> leaks_;
};

}  // namespace valuerank
