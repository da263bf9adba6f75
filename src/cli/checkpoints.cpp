#include "cli/checkpoints.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>

#include "valuerank/base/names.hpp"
#include "valuerank/io/checkpoint_file.hpp"

namespace valuerank {
namespace {

// Any of MPI's threads may take the signal.
std::atomic<bool> stop_asked = false;
static_assert(std::atomic<bool>::is_always_lock_free);

constexpr std::string_view of_content = "fingerprint_of_";

// What the command line alone says of the problem. Files count by their content, not their names.
Attributes asked_problem(const Arguments& arguments) {
  Attributes problem{{"command", arguments.command}};
  if (arguments.has_criterion()) {
    const char* criterion = arguments.average ? "average"
                            : arguments.reach ? "reach"
                            : arguments.until ? "until"
                                              : "total";
    problem.push_back({"criterion", std::string(criterion)});
    if (!arguments.average && !arguments.reach)
      problem.push_back({"discount", arguments.discount.value_or(1)});
  }
  if (arguments.command == "solve")
    problem.push_back({"objective", std::string(arguments.minimizes() ? "minimize" : "maximize")});
  if (arguments.damping) problem.push_back({"damping", *arguments.damping});
  if (arguments.dangling)
    problem.push_back({"dangling", name_in(dangling_names, *arguments.dangling)});
  return problem;
}

// What the loaded inputs say.
Attributes loaded_problem(Summary& summary, const Partition& partition) {
  Attributes problem{{"states", Count{partition.states()}}};
  for (const auto& [name, input] : input_names)
    problem.push_back({fmt::format("{}{}", of_content, name), summary.fingerprint().text(input)});
  return problem;
}

void require_same(const std::string& path, const Attributes& stored, const Attributes& problem) {
  const auto text = [](const Attribute& attribute) {
    return std::visit([](const auto& value) { return fmt::format("{}", value); }, attribute.value);
  };
  for (const Attribute& wanted : problem) {
    const auto found = std::ranges::find(stored, wanted.name, &Attribute::name);
    if (found != stored.end() && *found == wanted) continue;
    const std::string difference =
        wanted.name.starts_with(of_content)
            ? "it differs in the " + wanted.name.substr(of_content.size())
            : fmt::format("it has {} {}, not {}", wanted.name,
                          found == stored.end() ? "unset" : text(*found), text(wanted));
    throw SharedError(
        Fault::bad_input,
        fmt::format("the checkpoint {} belongs to another problem: {}. It was saved by `{}`; "
                    "remove it to start afresh, or name another file",
                    path, difference,
                    find_attribute<std::string>(stored, "command_line").value_or("")));
  }
}

}  // namespace

void catch_stop_signal() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { stop_asked = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
}

void check_checkpoint(const Communicator& communicator, const Arguments& arguments) {
  const std::string& path = arguments.checkpoint.value();
  check_checkpoint_writable(communicator, path);
  if (const auto stored = read_checkpoint_problem(communicator, path))
    require_same(path, *stored, asked_problem(arguments));
}

std::unique_ptr<CheckpointFile> CheckpointFile::open(const Arguments& arguments, Summary& summary,
                                                     const Renumbering& states) {
  const std::string& path = arguments.checkpoint.value();
  const Partition& partition = states.original();
  Attributes problem = asked_problem(arguments);
  for (Attribute& fact : loaded_problem(summary, partition)) problem.push_back(std::move(fact));
  std::optional<Vectors> earlier;
  if (const auto stored = read_checkpoint_problem(partition.communicator(), path)) {
    require_same(path, *stored, problem);
    earlier = read_checkpoint_vectors(path, partition);
    for (auto& named : *earlier) named.second = states.apply(std::move(named.second));
  }
  problem.push_back({"version", std::string(VALUERANK_VERSION)});
  problem.push_back({"command_line", arguments.command_line});
  return std::unique_ptr<CheckpointFile>(
      new CheckpointFile(arguments, states, std::move(problem), std::move(earlier)));
}

CheckpointFile::CheckpointFile(const Arguments& arguments, const Renumbering& states,
                               Attributes problem, std::optional<Vectors> earlier)
    : Checkpoint(states.partition().communicator(), states.partition().owned(),
                 earlier ? std::move(*earlier) : Vectors()),
      arguments_(arguments),
      states_(states),
      problem_(std::move(problem)),
      resumed_(earlier.has_value()),
      seconds_between_(arguments.checkpoint_seconds) {}

Checkpoint::Call CheckpointFile::call() {
  const bool due =
      std::chrono::duration<double>(Clock::now() - last_save_).count() >= seconds_between_;
  const Call own = stop_asked ? Call::save_and_stop : due ? Call::save : Call::none;
  return static_cast<Call>(states_.partition().communicator().max(static_cast<int>(own)));
}

void CheckpointFile::answer(Call call) {
  if (call == Call::none) return;
  const std::optional<SharedError> failure = try_to_save();
  if (call == Call::save_and_stop) {
    if (failure) throw SharedError(failure->fault(), failure->what());
    throw StoppedAtCheckpoint();
  }
  if (failure && !std::exchange(warned_, true) && states_.partition().communicator().rank() == 0) {
    fmt::print(stderr, "warning: {}; the solve goes on, and will try again\n", failure->what());
  }
  warned_ = failure.has_value();
}

std::optional<SharedError> CheckpointFile::try_to_save() {
  const Clock::time_point start = Clock::now();
  std::optional<SharedError> failure;
  try {
    write_checkpoint(states_.partition().communicator(), arguments_.checkpoint.value(), problem_,
                     names(), [&](const std::string& name) { return states_.undo(collect(name)); });
  } catch (const SharedError& error) {
    failure = error;
  }
  last_save_ = Clock::now();
  // However short the interval, the solve gets at least half of the time.
  seconds_between_ = std::max(arguments_.checkpoint_seconds,
                              std::chrono::duration<double>(last_save_ - start).count());
  return failure;
}

}  // namespace valuerank
