#pragma once

#include <cmath>
#include <limits>

namespace valuerank {

/// The mean of a row's rewards per transition, by their weights.
class ExpectedReward {
 public:
  void add(long double weight, double reward) {
    weight_ += weight;
    sum_ += weight * reward;
    magnitude_ += weight * std::abs(reward);
  }

  /// A fair bet written in decimals leaves a trace of rounding, which would add up to infinity in
  /// the long run. So a mean that the inputs' own rounding could explain is 0.
  [[nodiscard]] long double mean() const {
    return std::abs(sum_) <= std::numeric_limits<double>::epsilon() * magnitude_ ? 0
                                                                                 : sum_ / weight_;
  }

 private:
  long double weight_ = 0, sum_ = 0, magnitude_ = 0;
};

}  // namespace valuerank
