#include "cli/summary.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "cli/problem_record.hpp"
#include "valuerank/base/names.hpp"
#include "valuerank/model/sticky_walk.hpp"
#include "valuerank/parallel/memory.hpp"

namespace valuerank {
namespace {

// JSON has no infinity, and the library writes null for it.
std::string as_json(const Attributes& attributes,
                    const std::vector<std::pair<std::string, std::vector<std::string>>>& lists) {
  constexpr std::string_view nested = "seconds_";
  nlohmann::ordered_json json;
  for (const Attribute& attribute : attributes) {
    auto& place = attribute.name.starts_with(nested)
                      ? json["seconds"][attribute.name.substr(nested.size())]
                      : json[attribute.name];
    std::visit([&](const auto& value) { place = value; }, attribute.value);
  }
  for (const auto& [name, items] : lists) json[name] = items;
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace

std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Summary::Summary(const Communicator& communicator, const Arguments& arguments)
    : communicator_(communicator), arguments_(arguments) {
  add("version", std::string(VALUERANK_VERSION));
  add("command_line", arguments.command_line);
  add("command", arguments.command);
  add("model", arguments.model);
  for (Attribute& attribute : describe_problem(arguments)) facts_.push_back(std::move(attribute));
}

double Summary::lap() {
  communicator_.barrier();
  const auto start = std::exchange(lap_start_, std::chrono::steady_clock::now());
  return std::chrono::duration<double>(lap_start_ - start).count();
}

void Summary::add(const std::string& name, Attribute::Value value) {
  std::erase_if(facts_, [&](const Attribute& fact) { return fact.name == name; });
  facts_.push_back({name, std::move(value)});
}

void Summary::add_notes(const std::vector<std::string>& notes) {
  add_list("notes", notes);
  for (const std::string& note : notes) say("note: " + note);
}

// All but `states` are this rank's.
void Summary::describe_sizes(Index states, std::optional<Count> choices, Count entries,
                             Count without_row) {
  entries = communicator_.sum(entries);
  without_row = communicator_.sum(without_row);
  std::string sizes = counted(states, "state");
  add("states", Count{states});
  if (choices) {
    choices = communicator_.sum(*choices);
    add("choices", *choices);
    sizes += ", " + counted(*choices, "choice");
  }
  add("transitions", entries);
  add("states_without_row", without_row);
  sizes += ", " + counted(entries, "transition");
  if (without_row > 0) sizes += fmt::format(", {} without a row", counted(without_row, "state"));
  say(fmt::format("{}: {}, on {}", arguments_.model, sizes, counted(communicator_.size(), "rank")));
}

void Summary::describe(const Model& model) {
  fingerprint_.add(model);
  const Buffer<Index>& offsets = model.rows.offsets;
  Count without_row = 0;
  for (Index i = 0; i < model.partition.owned(); ++i) {
    without_row += offsets[model.first_row(i)] == offsets[model.first_row(i + 1)] ? 1 : 0;
  }
  describe_sizes(model.partition.states(),
                 model.choices ? std::optional<Count>(model.rows.rows()) : std::nullopt,
                 offsets.back(), without_row);
}

void Summary::describe(const StickyWalk& walk) {
  fingerprint_.add(walk);
  const Graph& graph = walk.transitions;
  const SplitRows rows = graph.rows();
  Count without_row = 0;
  for (Index i = 0; i < rows.rows(); ++i) without_row += rows.length(i) == 0 ? 1 : 0;
  describe_sizes(graph.states(), {}, rows.entries(), without_row);
}

void Summary::add_parallel(const ParallelFacts& facts) {
  for (const Attribute& fact : facts.attributes) add(fact.name, fact.value);
  if (communicator_.size() > 1) say(facts.line);
}

void Summary::end_load(const Graph& graph) {
  add_parallel(describe_cut(graph));
  end_load();
  before_solve_ = traffic_so_far();
}

void Summary::end_load() {
  add("fingerprint", fingerprint_.text());
  add("ranks", Count{communicator_.size()});
  load_seconds_ = lap();
}

void Summary::end_solve(const std::string& method, const Outcome& outcome) {
  const Traffic after_solve = traffic_so_far();
  solve_seconds_ = lap();
  if (before_solve_)
    add_parallel(describe_traffic(communicator_, after_solve.since(*before_solve_)));
  add("method", method);
  add("converged", outcome.converged);
  add("error_bound", outcome.error_bound);
  add("bound_kind", name_in(bound_kind_names, outcome.bound_kind));
  if (outcome.bound_kind != BoundKind::statistical) add("residual", outcome.residual);
  add("work", outcome.work);
}

Attributes Summary::end_write() {
  write_seconds_ += lap();
  const Count own_peak = own_peak_memory();
  peak_memory_ = communicator_.sum(own_peak);
  Attributes all = facts_;
  all.insert(all.end(), {{"peak_memory_bytes", peak_memory_},
                         {"peak_rank_memory_bytes", communicator_.max(own_peak)},
                         {"seconds_load", load_seconds_},
                         {"seconds_solve", solve_seconds_},
                         {"seconds_write", write_seconds_}});
  return all;
}

void Summary::finish(const Partition& partition, const StateIds& ids,
                     std::span<const Column> columns, const std::function<void()>& write_more) {
  if (arguments_.output) {
    write_result(*arguments_.output, partition, ids, columns, [&] {
      write_more();
      return end_write();
    });
    say("wrote " + *arguments_.output);
  } else {
    write_more();
  }
  finish();
}

void Summary::finish() {
  const Attributes all = end_write();
  say(fmt::format("load {:.2f} s, solve {:.2f} s, write {:.2f} s, peak memory {} MB", load_seconds_,
                  solve_seconds_, write_seconds_, peak_memory_ / 1'000'000));
  communicator_.agree([&] {
    if (communicator_.rank() != 0) return;
    fmt::print("{}", arguments_.json ? as_json(all, lists_) + '\n' : text_);
    if (std::fflush(stdout) != 0) throw Error(Fault::internal, "cannot write to standard output");
  });
}

}  // namespace valuerank
