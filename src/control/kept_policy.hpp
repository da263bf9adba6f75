#pragma once

#include "pagerank/kept.hpp"
#include "valuerank/model/mdp.hpp"

namespace valuerank {

/// Collective. Keeps the rows of a policy, which may still be empty, as each state's actions
/// counted from 1. Those do not depend on the ranks.
inline Kept keep_policy(Checkpoint* checkpoint, const Mdp& mdp, const Buffer<Index>& policy) {
  return {checkpoint, "action", static_cast<std::size_t>(mdp.partition().owned()),
          [&mdp, &policy](std::span<double> actions) {
            for (std::size_t i = 0; i < policy.size(); ++i)
              actions[i] = static_cast<double>(policy[i] - mdp.first_rows()[i] + 1);
          }};
}

/// Collective. Puts the rows that an earlier run took into `policy`, and returns whether there were
/// any.
inline bool recall_policy(const Kept& kept, const Mdp& mdp, std::span<Index> policy) {
  const std::optional<Buffer<double>> actions = kept.recall();
  const std::span first_rows = mdp.first_rows();
  for (std::size_t i = 0; actions && i < policy.size(); ++i) {
    const double action = (*actions)[i];
    if (action >= 1 && action <= static_cast<double>(first_rows[i + 1] - first_rows[i]))
      policy[i] = first_rows[i] + static_cast<Index>(action) - 1;
  }
  return actions.has_value();
}

}  // namespace valuerank
