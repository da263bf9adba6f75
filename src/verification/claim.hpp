#pragma once

#include <functional>
#include <limits>
#include <span>

#include "valuerank/parallel/communicator.hpp"
#include "valuerank/verification/verify.hpp"

namespace valuerank {

using Wide = long double;
inline constexpr Wide wide_epsilon = std::numeric_limits<Wide>::epsilon();
inline constexpr Wide wide_infinity = std::numeric_limits<Wide>::infinity();

/// The claim that x solves b + (c·M - I)·x = 0, where M has norm 1.
struct Claim {
  const Graph&
      weights;  ///< M is these normalised, and transposed where `in_l1`, give or take rank one.
  std::span<const double> x;
  double factor;  ///< c
  /// Whether that norm is l1, with an absolute tolerance. If not it is the largest entry, with a
  /// tolerance relative to the solution's.
  bool in_l1;
  /// b, to within a rounding of a double.
  std::function<Wide(Index)> b;
  /// Collective. Adds (c·M - I)·v to `sum`, and returns a bound on the norm of this rank's
  /// rounding.
  std::function<Wide(std::span<const double> v, std::span<Wide> sum)> add_image;
};

/// Collective. Bounds the error by the residual. Where that is too crude to decide, it solves for
/// the error itself, and bounds what is left.
Verdict judge(const Claim& claim, double tolerance);

}  // namespace valuerank
