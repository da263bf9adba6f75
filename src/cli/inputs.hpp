#pragma once

#include "cli/arguments.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank {

// The inputs that the arguments name. The loaders are collective.

/// Unless `--normalize` is given, rows that are to be `probabilities` must sum to 1 already.
Model load_model(const Communicator& communicator, const Arguments& arguments, bool probabilities);
/// Takes the rewards out of the model, unless the arguments give others, and adds those expected of
/// the transitions.
Buffer<double> load_rewards(const Arguments& arguments, Model& model);
std::optional<Buffer<double>> load_restart(const Arguments& arguments, const Model& model);
PageRankProblem load_pagerank(const Arguments& arguments, const Model& model);
std::optional<Buffer<double>> load_initial(const Arguments& arguments, const Model& model);

/// The arguments that say what was computed, to be stored with its result.
Attributes describe_problem(const Arguments& arguments);
/// The inverse: the arguments, with what they leave open taken from a result's attributes.
Arguments recall_problem(Arguments arguments, const Attributes& stored);

}  // namespace valuerank
