#pragma once

#include "pagerank/blocks/each_class.hpp"

namespace valuerank {

/// No value may be larger, which leaves room to sum one over all states.
inline constexpr double largest_value = 1e280;

/// The outputs that every criterion carries from class to class.
namespace field {
inline constexpr std::size_t value = 0;
/// A bound on the value's error. Where the value is NaN, the reason why it is undefined.
inline constexpr std::size_t error = 1;
/// For probabilities a bound on the relative error, and for the average the bias.
inline constexpr std::size_t extra = 2;
}  // namespace field

enum class Undefined { oscillates = 1, both_infinities = 2 };

/// One class's value equation, once the classes that it leads to are solved: their values are then
/// part of its rewards, and their errors part of its own. All is collective over the block's ranks.
class ClassStep {
 public:
  /// `rewards` are per step, and all 0 if empty. The block must have the discount by the time that
  /// `rewards_per_jump` is called.
  ClassStep(ClassPart& part, std::span<const double> rewards, double discount);

  [[nodiscard]] bool closed() const { return discount_ == 1 && least_ > greatest_; }
  [[nodiscard]] double largest_reward() const { return largest_reward_; }
  /// The largest |value| that the class leads to.
  [[nodiscard]] double largest_beyond() const { return std::max({greatest_, -least_, 0.0}); }

  /// Sets the values where the graph alone decides them, and returns whether it does: the class
  /// leads to an infinite value, or it has no rewards and leads to one value only.
  bool settle_by_graph();
  /// The same where the class is a single state, whose value is a substitution.
  bool settle_single();
  void settle(double value, double error);

  /// The paper's r̃, divided by the rates, for a field other than the value if so wished.
  [[nodiscard]] Buffer<long double> rewards_per_jump(std::size_t of = field::value) const;
  /// Sets the errors, given that of the solve for those rewards.
  void add_error(double own);

 private:
  ClassPart& part_;
  std::span<const double> rewards_;
  double discount_;
  double least_, greatest_, inherited_error_, largest_reward_, undefined_;
};

/// Collective. The largest |value|.
double largest_magnitude(const Communicator& communicator, std::span<const double> values);

/// Collective. Refuses values beyond `largest_value`.
void check_size(const Communicator& communicator, std::span<const double> values);

inline Buffer<double> narrowed(std::span<const long double> wide) {
  return {wide.begin(), wide.end()};
}

}  // namespace valuerank
