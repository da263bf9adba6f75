#pragma once

#include <algorithm>
#include <span>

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
  /// A green light takes the share `relaxation` of a residual.
  CashFlow(const Equation& equation, Index ghosts, double relaxation = 1);

  [[nodiscard]] Index states() const { return states_; }
  /// The entries of a source's column, its self-loop among them, and at least 1.
  [[nodiscard]] Index cost(Index source) const { return sources_[source].cost; }
  /// Of a green light for every active state.
  [[nodiscard]] Count total_cost() const { return total_cost_; }
  /// δ per unit of residual. 0 where a state is not active.
  [[nodiscard]] double step(Index state) const { return sources_[state].step; }

  /// Takes a state's residual, of which `pending` is yet to be added to the array, and returns δ.
  double take(Index state, std::span<double> residual, double pending = 0) const {
    const double whole = residual[state] + pending;
    residual[state] = left_behind_ * whole - pending;
    return whole * step(state);
  }

  /// Spreads a source's δ, and calls `changed(state, old residual)` after each addition.
  template <class Changed>
  void spread(Index source, double delta, std::span<double> residual, Changed changed) const {
    for (const Edge& edge : edges_of(source)) {
      const Index target = edge.target;
      const double before = residual[target];
      residual[target] = before + edge.weight * delta;
      changed(target, before);
    }
  }

  /// Starts to fetch the edges of a source whose turn is likely to come next.
  void prefetch(Index source) const {
    const std::span edges = edges_of(source);
    __builtin_prefetch(edges.data());
    __builtin_prefetch(edges.data() + edges.size() / 2);
    __builtin_prefetch(edges.data() + edges.size());
  }

  /// Σ weights[j]·c·M[j][source] over the owned states j ≠ source.
  [[nodiscard]] double inflow(Index source, std::span<const double> weights) const;

 private:
  struct [[gnu::packed]] Edge {
    Index target;
    double weight;
  };
  struct Source {
    Index first_edge;
    Index cost;
    double step;
  };

  [[nodiscard]] std::span<const Edge> edges_of(Index source) const {
    return {edges_.data() + sources_[source].first_edge,
            edges_.data() + sources_[source + 1].first_edge};
  }

  Index states_;
  double left_behind_;
  Count total_cost_ = 0;
  Buffer<Source> sources_;
  Buffer<Edge> edges_;
};

}  // namespace valuerank
