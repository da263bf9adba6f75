#include "cli/summary.hpp"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "cli/inputs.hpp"
#include "cli/names.hpp"
#include "valuerank/parallel/memory.hpp"

namespace valuerank {
namespace {

// JSON has no infinity, and the library writes null for it.
std::string as_json(const Attributes& attributes) {
  constexpr std::string_view nested = "seconds_";
  nlohmann::ordered_json json;
  for (const Attribute& attribute : attributes) {
    auto& place = attribute.name.starts_with(nested)
                      ? json["seconds"][attribute.name.substr(nested.size())]
                      : json[attribute.name];
    std::visit([&](const auto& value) { place = value; }, attribute.value);
  }
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace

std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Summary::Summary(const Communicator& communicator, const Arguments& arguments)
    : communicator_(communicator), arguments_(arguments) {
  add("version", std::string(VALUERANK_VERSION));
  add("command", arguments.command);
  add("model", arguments.model);
  for (Attribute& attribute : describe_problem(arguments)) facts_.push_back(std::move(attribute));
}

double Summary::lap() {
  communicator_.barrier();
  const auto start = std::exchange(lap_start_, std::chrono::steady_clock::now());
  return std::chrono::duration<double>(lap_start_ - start).count();
}

void Summary::end_load(const Graph& graph) {
  const Count without_row = graph.empty_rows();
  add("states", Count{graph.states()});
  add("transitions", graph.entries());
  add("states_without_row", without_row);
  add("ghosts", communicator_.sum<Count>(std::ssize(graph.ghosts())));
  add("ranks", Count{communicator_.size()});
  say(fmt::format(
      "{}: {}, {}{}, on {}", arguments_.model, counted(graph.states(), "state"),
      counted(graph.entries(), "transition"),
      without_row > 0 ? fmt::format(", {} without a row", counted(without_row, "state")) : "",
      counted(communicator_.size(), "rank")));
  load_seconds_ = lap();
}

void Summary::end_solve(const std::string& method, const Outcome& outcome) {
  solve_seconds_ = lap();
  add("method", method);
  add("converged", outcome.converged);
  add("error_bound", outcome.error_bound);
  add("bound_kind", name_in(bound_kind_names, outcome.bound_kind));
  if (outcome.bound_kind != BoundKind::statistical) add("residual", outcome.residual);
  add("work", outcome.work);
}

Attributes Summary::end_write() {
  write_seconds_ += lap();
  peak_memory_ = peak_memory(communicator_);
  Attributes all = facts_;
  all.insert(all.end(), {{"peak_memory_bytes", peak_memory_},
                         {"seconds_load", load_seconds_},
                         {"seconds_solve", solve_seconds_},
                         {"seconds_write", write_seconds_}});
  return all;
}

void Summary::finish(const Partition& partition, const StateIds& ids,
                     std::span<const Column> columns) {
  if (arguments_.output) {
    write_result(*arguments_.output, partition, ids, columns, [this] { return end_write(); });
  }
  finish();
}

void Summary::finish() {
  const Attributes all = end_write();
  if (arguments_.output) say("wrote " + *arguments_.output);
  say(fmt::format("load {:.2f} s, solve {:.2f} s, write {:.2f} s, peak memory {} MB", load_seconds_,
                  solve_seconds_, write_seconds_, peak_memory_ / 1'000'000));
  communicator_.agree([&] {
    if (communicator_.rank() != 0) return;
    fmt::print("{}", arguments_.json ? as_json(all) + '\n' : text_);
    if (std::fflush(stdout) != 0) throw Error(Fault::internal, "cannot write to standard output");
  });
}

}  // namespace valuerank
