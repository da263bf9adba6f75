#pragma once

#include <algorithm>
#include <cmath>

#include "pagerank/certificate.hpp"

namespace valuerank {

/// Splits a goal among classes, so that it is met where every class meets its share.
class GoalShares {
 public:
  /// Collective.
  GoalShares(const System& system, const Goal& whole, std::span<const double> b)
      : whole_(whole), of_values_(system.of_values()), states_(system.partition().states()) {
    for (const double entry : b) largest_b_ = std::max(largest_b_, std::abs(entry));
    largest_b_ = system.communicator().max(largest_b_);
  }

  [[nodiscard]] Goal of(Count states) const {
    const double part = static_cast<double>(states) / states_;
    Goal share = whole_;
    if (of_values_) {
      // b = (I - c·M)·x, so some |x| is at least half the largest |b|.
      share.least_size = largest_b_ / 2;
      share.tolerance *= 0.9;
      if (share.residual_tolerance) *share.residual_tolerance *= 0.9 * part;
    } else {
      // The total mass is at least 1, so these sizes add up to less than twice it.
      share.least_size = part;
      share.tolerance /= 2;
      if (share.residual_tolerance) *share.residual_tolerance /= 2;
    }
    return share;
  }

 private:
  Goal whole_;
  bool of_values_;
  double states_;
  double largest_b_ = 0;
};

}  // namespace valuerank
