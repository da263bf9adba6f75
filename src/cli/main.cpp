#include <cstdio>

#include "cli/checkpoints.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "cli/memory_needs.hpp"
#include "valuerank/base/names.hpp"
#include "valuerank/io/result.hpp"
#include "valuerank/parallel/petsc.hpp"

namespace valuerank {
namespace {

constexpr int not_converged = 4;
constexpr int stopped_at_checkpoint = 85;

using Command = bool (*)(const Communicator&, const Arguments&);
constexpr auto commands = std::to_array<std::pair<std::string_view, Command>>({
    {"evaluate", run_evaluate},
    {"pagerank", run_pagerank},
    {"solve", run_solve},
    {"stationary", run_stationary},
    {"classes", run_classes},
    {"verify", run_verify},
    {"check", run_check},
    {"convert", run_convert},
    {"generate", run_generate},
});

int run(const Communicator& world, const Arguments& arguments) {
  if (!arguments.help.empty()) {
    if (world.rank() == 0) fmt::print("{}", arguments.help);
    return 0;
  }
  if (arguments.command == "generate" || arguments.command == "convert") {
    check_writable(world, arguments.destination());
  } else if (arguments.output) {
    check_writable(world, *arguments.output);
  }
  if (arguments.partitioner == Partitioner::scotch) require_scotch();
  if (arguments.checkpoint) check_checkpoint(world, arguments);
  // These two first find out what they have to do.
  if (arguments.command != "check" && arguments.command != "verify")
    require_memory_to_start(world, arguments);
  const Command command = arguments.solver.method == Method::monte_carlo
                              ? run_monte_carlo
                              : choice_in(commands, arguments.command).value();
  const bool within_tolerance = command(world, arguments);
  for (const std::string& name : PetscSession::unused_options()) {
    const bool typed = std::ranges::count(arguments.petsc, '-' + name) > 0;
    if (typed && world.rank() == 0) fmt::print(stderr, "warning: PETSc has not used -{}\n", name);
  }
  return within_tolerance ? 0 : not_converged;
}

int start(const std::vector<std::string>& words) {
  Arguments arguments;
  std::optional<Error> misuse;
  try {
    arguments = parse_arguments(words);
  } catch (const Error& error) {
    misuse = Error(error.fault(), error.what() + std::string("; see valuerank --help"));
  }

  const PetscSession session(arguments.petsc);
  catch_stop_signal();  // Again, since PETSc or MPI may have put its own handler in place.
  const Communicator world = Communicator::world();
  if (misuse) return fail_together(world, *misuse);
  const SharedFate fate(world);
  try {
    return run(world, arguments);
  } catch (const StoppedAtCheckpoint&) {
    return stopped_at_checkpoint;
  } catch (const SharedError& error) {
    return fail_together(world, error);
  }
}

}  // namespace
}  // namespace valuerank

// NOLINTNEXTLINE(bugprone-exception-escape): see end_cleanly_on_failure.
int main(int argc, char** argv) {
  valuerank::catch_stop_signal();
  valuerank::end_cleanly_on_failure();
  return valuerank::start({argv + 1, argv + argc});
}
