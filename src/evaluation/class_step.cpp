#include "evaluation/class_step.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace valuerank {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

ClassStep::ClassStep(ClassPart& part, std::span<const double> rewards, double discount)
    : part_(part), rewards_(rewards), discount_(discount) {
  std::array<double, 5> greatest{-infinity, -infinity, 0, 0, 0};
  auto& [negated, value, error, reward, undefined] = greatest;
  for (std::size_t k = 0; k < part.exit_chances.size(); ++k) {
    const double beyond = part.beyond[field::value][k];
    double& bound = std::isnan(beyond) ? undefined : error;
    bound = std::max(bound, part.beyond[field::error][k]);
    negated = std::max(negated, -beyond);
    value = std::max(value, beyond);
  }
  for (const double entry : rewards) reward = std::max(reward, std::abs(entry));
  part.block.communicator().max_each<double>(greatest);
  least_ = -negated;
  greatest_ = value;
  inherited_error_ = error;
  largest_reward_ = reward;
  undefined_ = undefined;
}

void ClassStep::settle(double value, double error) {
  std::ranges::fill(part_.outputs[field::value], value);
  std::ranges::fill(part_.outputs[field::error], error);
}

bool ClassStep::settle_by_graph() {
  if (undefined_ > 0 || (least_ == -infinity && greatest_ == infinity)) {
    settle(std::numeric_limits<double>::quiet_NaN(),
           undefined_ > 0 ? undefined_ : static_cast<double>(Undefined::both_infinities));
  } else if (least_ == -infinity || greatest_ == infinity) {
    settle(greatest_ == infinity ? infinity : -infinity, 0);
  } else if (largest_reward_ == 0 && largest_beyond() == 0) {
    settle(0, inherited_error_);
  } else if (largest_reward_ == 0 && least_ == greatest_ && discount_ == 1) {
    settle(least_, inherited_error_);
  } else {
    return false;
  }
  return true;
}

bool ClassStep::settle_single() {
  if (part_.block.states() > 1) return false;
  for (Index i = 0; i < part_.block.owned(); ++i) {
    const Buffer<double>& beyond = part_.beyond[field::value];
    const long double c = discount_;
    long double sum = rewards_.empty() ? 0 : rewards_[i];
    long double magnitude = std::abs(sum);
    long double rate = 1 - c;
    part_.for_each_exit(i, [&](double chance, Index k) {
      sum += c * chance * beyond[k];
      magnitude += c * chance * std::abs(beyond[k]);
      rate += c * chance;
    });
    const long double value = sum / rate;
    // The rounding of a chance moves the value by that part of the way to where it leads.
    long double error =
        (std::ssize(beyond) + 4) * std::numeric_limits<long double>::epsilon() * magnitude;
    part_.for_each_exit(i, [&](double chance, Index k) {
      error += c * chance *
               (part_.beyond[field::error][k] + 2 * unit_roundoff * std::abs(beyond[k] - value));
    });
    error = (error / rate + unit_roundoff * std::abs(value)) * (1 + 4 * unit_roundoff);
    settle(static_cast<double>(value),
           static_cast<double>(error) + std::numeric_limits<double>::denorm_min());
  }
  return true;
}

Buffer<long double> ClassStep::rewards_per_jump(std::size_t of) const {
  Buffer<long double> b(part_.block.owned());
  for (Index i = 0; i < std::ssize(b); ++i) {
    long double beyond = 0;
    part_.for_each_exit(
        i, [&](long double chance, Index k) { beyond += chance * part_.beyond[of][k]; });
    b[i] = ((rewards_.empty() ? 0 : rewards_[i]) + discount_ * beyond) / part_.block.rates[i];
  }
  return b;
}

void ClassStep::add_error(double own) {
  // The chain leaves the class once, so what lies beyond counts once.
  std::ranges::fill(part_.outputs[field::error],
                    own + inherited_error_ + 4 * unit_roundoff * largest_beyond());
}

double largest_magnitude(const Communicator& communicator, std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return communicator.max(largest);
}

void check_size(const Communicator& communicator, std::span<const double> values) {
  if (communicator.any(std::ranges::any_of(
          values, [](double value) { return !(std::abs(value) <= largest_value); }))) {
    throw SharedError(
        Fault::bad_input,
        fmt::format("a value is beyond the limit of {}; scale the rewards down", largest_value));
  }
}

}  // namespace valuerank
