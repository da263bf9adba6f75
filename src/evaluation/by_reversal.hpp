#pragma once

#include <optional>

#include "pagerank/blocks/block.hpp"
#include "pagerank/refine.hpp"
#include "reversal/distribution.hpp"
#include "valuerank/model/graph.hpp"

namespace valuerank {

/// The paper's route to a class's values, taken literally (Theorems 1, 3 and 4, and Lemma 1):
///
///     v = ⟨r̃⟩/(1 - γλ) · w/ν,
///
/// where w is the PageRank of the reversed Doob transform with the teleportation γλ and the restart
/// distribution u = r̃·ν/⟨r̃⟩. In a closed class ν is μ, λ is 1, and the chain is P*. As a corrector
/// it treats the residual as the rewards. All is collective over the block's ranks.
class ByReversal : public Corrector {
 public:
  /// The block has no discount yet, and must have it when the other functions are called. Refuses
  /// weights that underflow.
  ByReversal(const Block& block, double discount, const SolverOptions& options, WorkMeter& meter);

  [[nodiscard]] const Distribution& weights() const { return weights_; }
  [[nodiscard]] double lambda() const { return survival_.lambda; }

  /// Sets u, w and the values that they give for these rewards per jump, or for constant ones where
  /// there are none. Rewards that are no distribution are shifted, or without a discount left out
  /// where they have the wrong sign, for `improve` to make up.
  void start(std::span<const double> b, std::span<double> restart, std::span<double> pagerank,
             std::span<double> x);

  void improve(Iterate& iterate, double target) override;

 private:
  struct Visits {
    Buffer<double> counts;  // w/(1 - γλ)
    double error;
  };
  // Scales `rewards` to the restart distribution, in place, and returns ⟨|r|⟩.
  long double to_restart(std::span<double> rewards) const;
  Visits visits_from(std::span<const double> restart);

  const Block& block_;
  double discount_;
  SolverOptions tuned_;
  WorkMeter& meter_;
  Distribution weights_;
  Survival survival_;
  Graph reversed_;  // Transposed, as a PageRank solver needs it.
  System system_;
  Refiner refiner_;
};

}  // namespace valuerank
