#pragma once

#include <span>

#include "valuerank/base/index.hpp"

namespace valuerank {

/// The SIMD kernels work on up to this many numbers at once, and their arrays are padded to it.
inline constexpr Index simd_width = 16;

constexpr Count padded(Count length, Count unit = simd_width) {
  return (length + unit - 1) / unit * unit;
}

/// Sums run in the vectors' own precision over this many numbers, and in double beyond.
inline constexpr Index dot_period = 2048;

struct Norms {
  double greatest = 0;
  double sum = 0;  ///< Not finite if any entry is not.
};

/// Vector operations for the processor at hand. An output may be one of the inputs.
template <class Real>
struct VectorKernels {
  using In = std::span<const Real>;
  using Out = std::span<Real>;

  /// out = x + a·y
  Norms (*add_scaled)(Out out, In x, double a, In y);
  /// out = x + a·y + b·z
  Norms (*add_two_scaled)(Out out, In x, double a, In y, double b, In z);
  /// x·y, where y is as long as x or else repeats every `dot_period` entries.
  double (*dot)(In x, In y);

  static VectorKernels best();
};

/// While it lives, numbers too small to be normal count as zero. Fading corrections produce them in
/// bulk, and many processors take a hundred times as long over each.
class FlushTinyToZero {
 public:
  FlushTinyToZero();
  FlushTinyToZero(const FlushTinyToZero&) = delete;
  FlushTinyToZero& operator=(const FlushTinyToZero&) = delete;
  ~FlushTinyToZero();

 private:
  [[maybe_unused]] unsigned saved_ = 0;
};

}  // namespace valuerank
