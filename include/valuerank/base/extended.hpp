#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace valuerank {

/// A finite number that neither underflows nor overflows, and otherwise rounds as its mantissa
/// does. The stationary distribution of a queue with a million places spans 600,000 decades.
template <class Mantissa>
class Unbounded {
 public:
  Unbounded() = default;
  Unbounded(Mantissa value) : Unbounded(value, 0) {}
  template <class Other>
  explicit Unbounded(Unbounded<Other> other)
      : Unbounded(static_cast<Mantissa>(other.mantissa_), other.steps_) {}

  [[nodiscard]] bool is_zero() const { return mantissa_ == 0; }

  /// The nearest number of a built-in type, which may be 0 or infinite.
  template <class Real = double>
  [[nodiscard]] Real rounded() const {
    if (steps_ == 0) return static_cast<Real>(mantissa_);
    const auto bits = static_cast<int>(std::clamp<std::int64_t>(steps_, -64, 64)) * step_bits;
    return static_cast<Real>(std::ldexp(static_cast<long double>(mantissa_), bits));
  }

  friend Unbounded operator*(Unbounded a, Unbounded b) {
    return {a.mantissa_ * b.mantissa_, a.steps_ + b.steps_};
  }
  friend Unbounded operator/(Unbounded a, Unbounded b) {
    return {a.mantissa_ / b.mantissa_, a.steps_ - b.steps_};
  }
  friend Unbounded operator+(Unbounded a, Unbounded b) {
    if (a.steps_ == b.steps_) return {a.mantissa_ + b.mantissa_, a.steps_};
    if (a.steps_ < b.steps_) std::swap(a, b);
    return a.steps_ > b.steps_ + 1 ? a : Unbounded(a.mantissa_ + b.mantissa_ / step, a.steps_);
  }
  friend Unbounded sqrt(Unbounded a) {
    const bool odd = a.steps_ % 2 != 0;
    return {std::sqrt(odd ? a.mantissa_ * step : a.mantissa_), (a.steps_ - (odd ? 1 : 0)) / 2};
  }
  Unbounded& operator+=(Unbounded other) { return *this = *this + other; }
  Unbounded& operator*=(Unbounded other) { return *this = *this * other; }
  Unbounded& operator/=(Unbounded other) { return *this = *this / other; }

 private:
  template <class>
  friend class Unbounded;

  static constexpr int step_bits = 512;
  static constexpr Mantissa step = 0x1p512;
  static constexpr Mantissa root_of_step = 0x1p256;
  static constexpr std::int64_t steps_of_zero = -(std::int64_t{1} << 60);

  Unbounded(Mantissa mantissa, std::int64_t steps) : mantissa_(mantissa), steps_(steps) {
    const Mantissa size = std::abs(mantissa);
    if (!(size >= 1 / root_of_step && size < root_of_step)) [[unlikely]] {
      rescale();
    }
  }

  void rescale() {
    if (mantissa_ == 0) steps_ = steps_of_zero;
    if (mantissa_ == 0 || !std::isfinite(mantissa_)) return;
    for (; std::abs(mantissa_) >= root_of_step; ++steps_) mantissa_ /= step;
    for (; std::abs(mantissa_) < 1 / root_of_step; --steps_) mantissa_ *= step;
  }

  // The number is mantissa·step^steps, with the mantissa within root_of_step of 1.
  Mantissa mantissa_ = 0;
  std::int64_t steps_ = steps_of_zero;
};

using Extended = Unbounded<double>;
/// For long sums of those, which then round once.
using ExtendedSum = Unbounded<long double>;

}  // namespace valuerank
