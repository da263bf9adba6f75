#pragma once

#include <chrono>
#include <string>

#include "cli/arguments.hpp"
#include "cli/parallel_facts.hpp"
#include "valuerank/io/result.hpp"
#include "valuerank/model/fingerprint.hpp"
#include "valuerank/model/graph.hpp"

namespace valuerank {

/// Such as "1 state" or "2 states".
std::string counted(Count count, std::string_view noun);

/// What a run reports: to people, as JSON, and as a result's attributes. Its clock starts with it,
/// and all that takes a model or a graph, ends a phase or gives output is collective.
class Summary {
 public:
  Summary(const Communicator& communicator, const Arguments& arguments);

  void add(const std::string& name, Attribute::Value value);
  /// For JSON only.
  void add_list(std::string name, std::vector<std::string> items) {
    lists_.emplace_back(std::move(name), std::move(items));
  }
  /// A line for people only.
  void say(const std::string& line) { text_ += line + '\n'; }
  /// For both.
  void add_notes(const std::vector<std::string>& notes);

  /// Of all the input so far: the model, its rewards, a policy, a set and a restart distribution.
  Fingerprint& fingerprint() { return fingerprint_; }
  /// These also add to the fingerprint.
  void describe(const Model& model);
  void describe(const StickyWalk& walk);
  void end_load();
  /// The same for a run that works on `graph`, whose cut and traffic are then reported.
  void end_load(const Graph& graph);
  void end_solve(const std::string& method, const Outcome& outcome);

  /// Writes the result, if one was asked for, and prints the summary. `write_more` runs once the
  /// result has found room and before it is put in place, so a full disk replaces no file at all.
  void finish(
      const Partition& partition, const StateIds& ids, std::span<const Column> columns,
      const std::function<void()>& write_more = [] {});
  /// The same where the output has been written, or there is none.
  void finish();

 private:
  void describe_sizes(Index states, std::optional<Count> choices, Count entries, Count without_row);
  void add_parallel(const ParallelFacts& facts);
  double lap();
  Attributes end_write();

  Communicator communicator_;
  const Arguments& arguments_;
  Fingerprint fingerprint_{communicator_};
  std::chrono::steady_clock::time_point lap_start_ = std::chrono::steady_clock::now();
  double load_seconds_ = 0, solve_seconds_ = 0, write_seconds_ = 0;
  Count peak_memory_ = 0;
  std::optional<Traffic> before_solve_;
  Attributes facts_;
  std::vector<std::pair<std::string, std::vector<std::string>>> lists_;
  std::string text_;
};

}  // namespace valuerank
