#pragma once

#include <limits>

#include "control/undiscounted/stopping.hpp"
#include "pagerank/kept.hpp"
#include "valuerank/control/optimize.hpp"

namespace valuerank::undiscounted {

/// A proper policy and what is proved of its values.
struct Evaluated {
  Buffer<Index> policy;
  Buffer<double> values;  ///< By place.
  Outcome outcome;
  double size = 0;  ///< The largest magnitude among the values.
  /// A bound on each error in units of `Stopping::scale`.
  double scaled_error = std::numeric_limits<double>::infinity();
};

/// Keeps a proper policy that its own values show no way to improve, unless the work runs out. The
/// functions that are not const are collective.
class PolicyIteration {
 public:
  /// A starting policy has a negative row where it has none to offer.
  PolicyIteration(const Stopping& task, Start start);

  /// Takes the rows of another proper policy where that is surely better, and goes on from there.
  /// Returns whether it is so anywhere. Its evaluation may take `most_passes`.
  bool learn_from(Buffer<Index> policy, double most_passes);

  [[nodiscard]] const Evaluated& current() const { return now_; }
  /// The owned nodes, outward from the ends.
  [[nodiscard]] std::span<const Index> order() const { return order_; }
  [[nodiscard]] Count evaluations() const { return evaluations_; }
  /// In passes over a policy's chain.
  [[nodiscard]] double longest_evaluation() const { return longest_evaluation_; }

 private:
  struct Survey;

  void begin(Start start);
  void improve(double tolerance);
  void evaluate_policy(Evaluated& of, double tolerance, std::optional<double> residual,
                       double most_passes);
  Survey survey();

  const Stopping& task_;
  double finest_;  ///< The tolerance of the evaluation that is kept.
  Buffer<Index> order_;
  Evaluated now_;
  Count evaluations_ = 0;
  double longest_evaluation_ = 0;
  Kept kept_;  ///< The policy. Its evaluations keep the values.
};

}  // namespace valuerank::undiscounted
