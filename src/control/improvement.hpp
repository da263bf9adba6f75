#pragma once

#include <span>

#include "valuerank/model/sticky_walk.hpp"

namespace valuerank {

/// What one pass shows of some values v, over all ranks. R is their optimality residual.
struct Improvement {
  /// Both the optimal values and those of the new policy lie in a band this wide, and so does v.
  double error_bound = 0;
  double residual = 0;  ///< The l1 norm of R.
  double size = 0;      ///< max|v|
  double mean_value = 0;
  /// Whether the old policy was as good as the new, for all that R or the digits of v can tell.
  bool settled = false;
};

/// Collective. Replaces `stickiness` by the best for `values`. Of `graph` only the pattern counts.
Improvement improve_stickiness(const Graph& graph, std::span<const double> beta, double kappa,
                               double discount, std::span<const double> values,
                               std::span<double> stickiness);

}  // namespace valuerank
