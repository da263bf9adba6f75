#pragma once

#include <optional>
#include <string>
#include <vector>

#include "valuerank/io/read_model.hpp"
#include "valuerank/io/write_model.hpp"
#include "valuerank/pagerank/pagerank.hpp"
#include "valuerank/parallel/partitioner.hpp"
#include "valuerank/sampling/monte_carlo.hpp"

namespace valuerank {

/// What the command line asks for.
struct Arguments {
  /// Where not empty, the text to print in place of running a command.
  std::string help;
  std::vector<std::string> petsc;

  std::string command_line;  ///< As a shell would take it.
  std::string command;
  std::string model;
  std::string result;  ///< The one to verify.
  std::optional<std::string> output;
  std::optional<std::string> q_values;       ///< The file for them.
  std::optional<std::string> output_format;  ///< Of a model.
  std::vector<Part> dropped;
  bool json = false;
  bool trace = false;
  std::optional<double> memory_per_rank;  ///< In bytes.
  std::optional<std::string> checkpoint;
  double checkpoint_seconds = 600;

  ReadOptions read;
  std::optional<std::string> rewards, transition_rewards, labels, policy, restart, initial;
  std::optional<double> discount, damping;
  std::optional<std::string> until, reach;  ///< Sets of states.
  bool average = false;
  std::optional<bool> minimize;  ///< Set by `--maximize` too.
  std::optional<Dangling> dangling;
  Partitioner partitioner = Partitioner::blocks;
  SolverOptions solver;
  std::optional<std::string> states;  ///< The set to sample.
  Sampling sampling;

  [[nodiscard]] Destination destination() const {
    return {output.value(),
            output_format,
            {model, rewards.value_or(""), transition_rewards.value_or(""), labels.value_or(""),
             policy.value_or("")}};
  }
  [[nodiscard]] bool has_criterion() const { return discount || until || reach || average; }
  [[nodiscard]] bool minimizes() const { return minimize.value_or(false); }
  /// Whether something is to be done to the model's edges or rewards as it is read.
  [[nodiscard]] bool alters_model() const {
    return rewards || transition_rewards || labels || read.reward_name || read.format ||
           read.transpose || read.undirected || read.unweighted;
  }
};

/// `words` leave out the program's name. Throws a usage error.
Arguments parse_arguments(const std::vector<std::string>& words);

}  // namespace valuerank
