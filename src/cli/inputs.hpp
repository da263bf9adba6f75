#pragma once

#include "cli/arguments.hpp"
#include "cli/placement.hpp"
#include "cli/summary.hpp"
#include "valuerank/evaluation/evaluate.hpp"

namespace valuerank {

// The inputs that the arguments name. These are collective.

/// The model as its file has it, with the labels and, if `with_rewards`, the rewards that the
/// arguments add.
ModelFile load_model(const Communicator& communicator, const Arguments& arguments,
                     const ReadOptions& options, bool with_rewards);
/// The chain under `--policy`, or without that the same model.
ModelFile under_policy(ModelFile file, const Arguments& arguments, ReadOptions options);
/// Takes the expected reward of each row out of a model that must have one reward structure.
Buffer<double> take_rewards(Model& model, const Arguments& arguments);

/// Not collective. `set` must outlive it.
Criterion criterion_of(const Arguments& arguments, std::span<const std::uint8_t> set);

/// What a command asks of its model.
enum class Purpose {
  structure,      ///< Any weights, and an MDP with all its actions at once.
  weights,        ///< Any weights.
  probabilities,  ///< Rows that sum to 1, unless `--normalize` is given.
  rewards         ///< Those, and rewards.
};

/// A model with one row for each state, assembled.
struct LoadedChain {
  Graph graph;
  Placement states;
  Labels labels;  ///< Under the original partition.
  Buffer<double> rewards;

  /// Under the original partition.
  [[nodiscard]] Buffer<double> indicator_of(std::string_view set) const;
};

/// Also tells `summary` of the model.
LoadedChain load_chain(const Communicator& communicator, const Arguments& arguments,
                       Purpose purpose, Summary& summary);

// These give what the solvers take: arrays under the placement's own partition. Those that take
// `summary` add what they load to its fingerprint.

std::optional<Buffer<double>> load_restart(const Arguments& arguments, const LoadedChain& model,
                                           Summary& summary);
PageRankProblem load_pagerank(const Arguments& arguments, const LoadedChain& model,
                              Summary& summary);
std::optional<Buffer<double>> load_initial(const Arguments& arguments, const Placement& states);
/// A mark on the owned states in the set of `--reach` or `--until`, and without one nothing.
Buffer<std::uint8_t> load_set(const Arguments& arguments, const Placement& states,
                              const Labels& labels, Summary& summary);

}  // namespace valuerank
