#pragma once

#include <span>
#include <utility>

#include "valuerank/kernels/equation.hpp"

namespace valuerank {

/// One rank's matrix by columns: the edges of the time-reversed chain, along which a green light
/// spreads a state's cash. Dividing the self-loop out, a green light at i is
///
///     δ = R[i] / (1 - c·M[i][i]);  x[i] += δ;  R[i] = 0;  R[j] += c·M[j][i]·δ for each j ≠ i.
///
/// R is the residual, which is RLGL's cash divided by the stationary weight, so nothing here
/// depends on that weight. Sources are the owned states followed by the ghosts.
class CashFlow {
 public:
  CashFlow(const Equation& equation, Index ghosts);

  [[nodiscard]] Index states() const { return static_cast<Index>(inverse_pivots_.size()); }
  [[nodiscard]] Index degree(Index source) const { return offsets_[source + 1] - offsets_[source]; }
  /// 0 where a state is not active.
  [[nodiscard]] float inverse_pivot(Index state) const { return inverse_pivots_[state]; }

  /// Empties a state's residual and returns δ.
  double take(Index state, std::span<double> residual) const {
    return std::exchange(residual[state], 0.0) * inverse_pivots_[state];
  }

  /// Spreads a source's δ, and calls `changed(state, old residual)` after each addition.
  template <class Changed>
  void spread(Index source, double delta, std::span<double> residual, Changed changed) const {
    for (Index k = offsets_[source]; k < offsets_[source + 1]; ++k) {
      const Edge edge = edges_[k];
      const double before = residual[edge.target];
      residual[edge.target] = before + edge.weight * delta;
      changed(edge.target, before);
    }
  }

  /// Σ weights[j]·c·M[j][source] over the owned states j ≠ source.
  [[nodiscard]] float inflow(Index source, std::span<const float> weights) const;

 private:
  struct Edge {
    Index target;
    float weight;
  };

  Buffer<Index> offsets_;
  Buffer<Edge> edges_;
  Buffer<float> inverse_pivots_;
};

}  // namespace valuerank
