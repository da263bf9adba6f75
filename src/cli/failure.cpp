#include "cli/failure.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "io/output/temporary_files.hpp"
#include "valuerank/parallel/petsc.hpp"

namespace valuerank {
namespace {

const SharedFate* shared_fate = nullptr;

int complain(const Error& error) {
  std::fprintf(stderr, "valuerank: %s\n", error.what());
  return static_cast<int>(error.fault());
}

[[noreturn]] void end_by_exception() {
  io::remove_unfinished_files();
  if (!std::current_exception()) std::abort();
  const Error error = current_error();
  // Taken away first, so that a second failure ends the process at once.
  const SharedFate* fate = std::exchange(shared_fate, nullptr);
  const int status = fate != nullptr ? fate->end_all(error) : complain(error);
  std::fflush(nullptr);
  std::_Exit(status);
}

void end_by_signal(int signal) {
  io::remove_unfinished_files();
  std::raise(signal);
  std::_Exit(128 + signal);  // A container's first process is immune.
}

}  // namespace

int fail_together(const Communicator& world, const Error& error) {
  return world.rank() == 0 ? complain(error) : static_cast<int>(error.fault());
}

void end_cleanly_on_failure() {
  std::set_terminate(end_by_exception);
  // A limit on file sizes should fail the write, and not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = end_by_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
    sigaction(signal, &action, nullptr);
  }
}

SharedFate::SharedFate(const Communicator& world) : world_(world), rendezvous_(world) {
  shared_fate = this;
}

SharedFate::~SharedFate() { shared_fate = nullptr; }

int SharedFate::end_all(const Error& error) const {
  // Later ranks wait longer, so that usually only the first to have failed gets to speak.
  const std::chrono::milliseconds patience(2000 + 3000 * Count{world_.rank()} / world_.size());
  if (!rendezvous_.all_arrive_within(patience)) {
    world_.abort(
        complain({error.fault(), fmt::format("rank {}: {}", world_.rank(), error.what())}));
  }
  const int status = world_.max(fail_together(world_, error));
  static_cast<void>(PetscFinalize());
  return status;
}

}  // namespace valuerank

// hypre aborts without a word where it cannot allocate. MPI lets a program stand in for its calls.
extern "C" int MPI_Abort(MPI_Comm comm, int errorcode) {
  const char* cause = errno == ENOMEM ? "out of memory; use more nodes" : "a library has given up";
  if (valuerank::shared_fate != nullptr) {
    valuerank::io::remove_unfinished_files();
    std::fprintf(stderr, "valuerank: rank %d: %s\n", valuerank::Communicator::world().rank(),
                 cause);
    errorcode = static_cast<int>(valuerank::Fault::internal);
  }
  return PMPI_Abort(comm, errorcode);
}
