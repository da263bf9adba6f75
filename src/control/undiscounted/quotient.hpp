#pragma once

#include <optional>

#include "control/structure/end_components.hpp"

namespace valuerank::undiscounted {

/// What the graph leaves to be computed, where the greatest total is wanted.
struct OpenPart {
  Marks states;
  /// The other states that are worth a prize. Those left are worth 0, or no allowed row leads
  /// there.
  Marks prized;
  Marks allowed;
  /// The end components without rewards, in each of which all states have one value.
  MaximalEndComponents free;
  /// If not empty, what it is worth to stay for ever in each state's loop, or NaN where that is no
  /// choice. Of a free component, the leader's counts.
  Buffer<double> staying = {};
};

/// The open part as an MDP of its own, in which no policy can loop for free.
///
/// A free component is one node, its leader's. Its ways out stay on their ranks, each rank's at a
/// hub to which that node can move for nothing. Self-loops are divided out, so a step is a jump.
class Quotient {
 public:
  /// Each rank's first nodes stand for the states that are not open. Their rows are empty.
  enum End : Index { blank, prize, ends };

  /// Collective. `rewards` may be empty. The other two must outlive it.
  Quotient(const Predecessors& graph, const OpenPart& open, std::span<const double> rewards);

  [[nodiscard]] const Mdp& mdp() const { return *mdp_; }
  [[nodiscard]] std::span<const double> rewards() const { return rewards_; }

  /// For each owned node, the first owned state that it stands for, or -1.
  [[nodiscard]] Buffer<Index> first_states() const;
  /// For each owned node, the value of a state that it stands for. The ends get 0.
  [[nodiscard]] Buffer<double> project_values(std::span<const double> values) const;
  /// Gives each node a row of `policy` that it has kept, if there is one.
  void project_policy(std::span<const Index> policy, std::span<Index> node_policy) const;

  /// Collective. These set the entries of the open states.
  void lift_values(std::span<const double> node_values, std::span<double> values) const;
  /// In a free component all states make for the one way out that is chosen.
  void lift_policy(std::span<const Index> node_policy, std::span<Index> policy) const;

 private:
  /// The origins of rows that the original has not.
  enum Added : Index { stay = -1, to_hub = -2 };
  class Builder;

  template <class AnswerFor, class Use>
  void ask_nodes(AnswerFor answer_for, Use use) const;

  const Predecessors& graph_;
  const OpenPart& open_;
  Buffer<Index> node_of_;  ///< For each owned state, the global node that has its value.
  Buffer<Index> home_of_;  ///< For each owned state, the owned node that has its rows, if any.
  Buffer<Index> origin_;   ///< For each row of a node, the original row.
  Buffer<double> rewards_;
  std::optional<Mdp> mdp_;
};

}  // namespace valuerank::undiscounted
