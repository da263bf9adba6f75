#pragma once

#include "cli/inputs.hpp"
#include "valuerank/model/mdp.hpp"

namespace valuerank {

/// A model with choices, whose rows are not yet assembled. A chain has one choice in each state.
struct LoadedMdp {
  Placement states;
  Choices choices;  ///< Under the original partition, as are the labels.
  Labels labels;
  SparseRows rows;
  Buffer<Index> first_rows;
  Buffer<double> rewards;  ///< Of each row, except under `--reach`.
  /// The row that each owned state takes in the result, if that has actions.
  std::optional<Buffer<Index>> policy;

  /// Where each state's rows start under the original partition.
  [[nodiscard]] Renumbering::Starts original_rows() const {
    return [this](Index i) { return choices.offsets[i]; };
  }
};

/// Collective. `result` is one to take a policy from. Also tells `summary` of the model.
LoadedMdp load_mdp(const Communicator& communicator, const Arguments& arguments,
                   const std::optional<std::string>& result, Summary& summary);

/// Collective. The ids of the actions whose rows `policy` holds, in the original order.
StateIds original_actions(const LoadedMdp& loaded, const Mdp& mdp, Buffer<Index> policy);

}  // namespace valuerank
