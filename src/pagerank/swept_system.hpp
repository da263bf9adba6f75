#pragma once

#include <span>

#include "pagerank/iterate.hpp"
#include "pagerank/sweeper.hpp"

namespace valuerank {

/// A sweeper's system Â·y = r with the mean shift built in.
///
/// As c nears 1, a chain's error is slowest to fade in the direction z that is constant over its
/// states. RLGL removes that mode by keeping the total cash at zero. Here each residual gives up
/// the multiple of z's image that makes its weighted sum zero, and x gains that multiple of z.
/// All but the accessors are collective.
template <class Real>
class SweptSystem {
 public:
  using Vector = Buffer<Real>;

  SweptSystem(const System& system, const Tuning& tuning)
      : system_(system), sweeper_(system, tuning) {}

  [[nodiscard]] const Communicator& communicator() const { return system_.communicator(); }
  [[nodiscard]] const VectorKernels<Real>& vectors() const { return vectors_; }
  [[nodiscard]] Index length() const { return sweeper_.length(); }
  [[nodiscard]] bool banded() const { return sweeper_.banded(); }
  /// The entries that `apply` reads over all ranks, as do `start` and `finish` together.
  [[nodiscard]] Count cost() const {
    return system_.active_entries() + sweeper_.repeated_entries();
  }
  [[nodiscard]] bool shifts() const { return weighted_image_ != 0; }

  /// The weight of each state in a residual's squared length. Empty where all are 1.
  [[nodiscard]] Vector metric() const;

  /// Turns the mean shift on where the matrix's shape lets it pay.
  void try_shift(const Iterate& iterate);
  void drop_shift();

  /// Sets r to the right-hand side for scale·`residual`, and returns the multiple of z it gave up.
  double start(std::span<const double> residual, double scale, Vector& r);
  /// Sets out to Â·y, and returns the multiple of z that it gave up.
  double apply(const Vector& y, Vector& out);
  /// Adds to x scale times the correction that y and a multiple of z stand for.
  void finish(const Vector& y, double shift, double scale, std::span<double> x);

 private:
  double take_out_mean(Vector& r);

  const System& system_;
  Sweeper<Real> sweeper_;
  VectorKernels<Real> vectors_ = VectorKernels<Real>::best();
  Buffer<std::uint8_t> in_z_;  // Where z is not 0.
  double height_ = 0;          // Of z there, such that its image is at most 1.
  Vector image_;
  Vector weights_;
  double weighted_image_ = 0;
};

}  // namespace valuerank
