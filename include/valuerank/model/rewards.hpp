#pragma once

#include <cmath>
#include <limits>

#include "valuerank/model/model.hpp"

namespace valuerank {

/// The mean of some rewards, by their weights.
class ExpectedReward {
 public:
  void add(long double weight, double reward) {
    varies_ |= weight_ > 0 && reward != last_;
    last_ = reward;
    weight_ += weight;
    sum_ += weight * reward;
    magnitude_ += weight * std::abs(reward);
  }

  /// A fair bet written in decimals leaves a trace of rounding, which would add up to infinity in
  /// the long run. So a mean that the inputs' own rounding could explain is 0.
  [[nodiscard]] long double mean() const {
    if (!varies_) return last_;
    return std::abs(sum_) <= std::numeric_limits<double>::epsilon() * magnitude_ ? 0
                                                                                 : sum_ / weight_;
  }

 private:
  long double weight_ = 0, sum_ = 0, magnitude_ = 0;
  double last_ = 0;
  bool varies_ = false;
};

/// The expected reward of one of the model's rows: r + Σ P(s′)·R(s′).
double reward_of_row(const Model& model, const Rewards& rewards, Index row);

// These are collective, and `rewards` belong to the model's rows.

/// Adds each part of `more` to that of `rewards`, which takes its name if it has none. Refuses
/// another name.
void add_to(const Model& model, Rewards& rewards, Rewards more);

/// Leaves only `per_row`, the expected reward of each row.
void fold_into_rows(const Model& model, Rewards& rewards);
/// The same where nothing is lost: the rewards are all per entry, and alike within each row.
void fold_if_lossless(const Model& model, Rewards& rewards);

/// Whether some row's transitions differ in their rewards.
bool varies_within_rows(const Model& model, const Rewards& rewards);
/// Whether some state's actions differ in `per_row`.
bool varies_within_states(const Model& model, const Rewards& rewards);
/// Whether both parts are present, on some row that has entries.
bool has_both_parts(const Model& model, const Rewards& rewards);

}  // namespace valuerank
