#pragma once

#include <utility>

#include "valuerank/model/graph.hpp"

namespace valuerank {

/// A Markov chain: a graph whose rows sum to 1. A state with an empty row is absorbing. The chance
/// of staying put is by definition what the row's other entries leave, so it is never rounded.
class Chain {
 public:
  /// Collective. Scales each row of weights to probabilities.
  explicit Chain(Graph weights) : transitions_(std::move(weights)) {
    transitions_.normalize_rows();
  }

  [[nodiscard]] const Graph& transitions() const { return transitions_; }
  [[nodiscard]] Graph into_transitions() && { return std::move(transitions_); }

 private:
  Graph transitions_;
};

}  // namespace valuerank
