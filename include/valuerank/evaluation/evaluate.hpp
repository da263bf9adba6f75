#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "valuerank/model/chain.hpp"
#include "valuerank/model/state_ids.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

/// What is to be computed of a chain.
struct Criterion {
  enum class Kind {
    /// The expected sum of the rewards. Without a discount it is ±infinity where it diverges.
    total,
    /// The same before `set` is hit. Without a discount it is infinity where `set` may be missed.
    until,
    reach,    ///< The probability of ever hitting `set`.
    average,  ///< The long-run reward per step.
  };

  Kind kind = Kind::total;
  double discount = 1;
  /// A mark on the owned states that are in the set.
  std::span<const std::uint8_t> set = {};
};

/// The objects of the paper's theorems. The three distributions sum to 1 within each class.
struct ReversalRecord {
  Buffer<Index> class_of;
  Buffer<double> weights;   ///< μ or ν
  Buffer<double> restart;   ///< u
  Buffer<double> pagerank;  ///< w
  Buffer<double> lambdas;   ///< As in `Stationary`.
};

struct Evaluation {
  Solution solution;
  Buffer<double> bias = {};  ///< For the average, with stationary mean 0 in each recurrent class.
  std::optional<ReversalRecord> reversal = {};  ///< From `Method::reversal`.
};

/// Collective. `rewards`, which `reach` ignores, and `initial`, an earlier answer to start from,
/// cover the owned states. A total reward without a limit is refused, naming a state by its id.
Evaluation evaluate(const Chain& chain, const StateIds& ids, std::span<const double> rewards,
                    const Criterion& criterion, const SolverOptions& options,
                    std::optional<Buffer<double>> initial = {});

}  // namespace valuerank
