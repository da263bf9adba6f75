#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "valuerank/pagerank/pagerank.hpp"

namespace valuerank {

struct Sampling {
  /// The least chance that every chosen state's interval holds the truth.
  double confidence = 0.99;
  std::uint64_t seed = 1;
  /// Where given, exactly so many walks: from each chosen state for values, and in all for
  /// PageRank. Otherwise they go on until the tolerance is met.
  std::optional<Count> walks;
};

/// A tolerance is not pursued beyond so many steps, unless `max_work` allows them.
inline constexpr double most_unbidden_steps = 4e9;

/// The arrays follow this rank's chosen states. They are the same on any number of ranks.
struct Estimate {
  /// Its error is the largest for values, and the sum over the chosen states for PageRank. Its
  /// residual is NaN.
  Solution solution;
  Buffer<double> lower, upper;
  Count walks = 0;
  /// Where it has not converged, a forecast of the work that the tolerance takes.
  double work_needed = 0;
};

// Both are collective. `chosen` are owned states, ascending and counted from the rank's first. Of
// the options they use the tolerance, the work limit, the progress and the trace. A step of a walk
// is as much work as one transition.

/// Each chosen state's expected discounted reward, for 0 <= discount < 1.
Estimate estimate_values(const Chain& chain, std::span<const double> rewards, double discount,
                         std::span<const Index> chosen, const Sampling& sampling,
                         const SolverOptions& options);

/// Each chosen node's PageRank.
Estimate estimate_pagerank(const Chain& walk, const PageRankProblem& problem,
                           std::span<const Index> chosen, const Sampling& sampling,
                           const SolverOptions& options);

}  // namespace valuerank
