#include "valuerank/parallel/petsc.hpp"

#include <new>

namespace valuerank {
namespace {

bool failed = false;
bool out_of_memory = false;

std::string& first_explanation() {
  static std::string explanation;
  return explanation;
}

// Keeps PETSc's explanation for check_petsc, in place of a traceback from every rank.
PetscErrorCode keep_explanation(MPI_Comm /*communicator*/, int /*line*/, const char* function,
                                const char* /*file*/, PetscErrorCode code, PetscErrorType type,
                                const char* message, void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL && message != nullptr) first_explanation() = message;
  // The allocator of PETSc 3.18 gives its caller's line and name in place of a code and a message.
  out_of_memory |= function != nullptr && std::string_view(function).ends_with("allocAlign");
  return code;
}

}  // namespace

bool petsc_has_failed() { return failed; }

void check_petsc(PetscErrorCode code) {
  if (code == 0) return;
  failed = true;
  if (std::exchange(out_of_memory, false) || code == PETSC_ERR_MEM) throw std::bad_alloc();
  const char* kind = nullptr;
  static_cast<void>(PetscErrorMessage(code, &kind, nullptr));
  std::string explanation = std::exchange(first_explanation(), "");
  if (explanation.empty() && kind != nullptr) explanation = kind;
  const bool by_options = code == PETSC_ERR_ARG_UNKNOWN_TYPE || code == PETSC_ERR_SUP ||
                          code == PETSC_ERR_MISSING_FACTOR;
  throw Error(by_options ? Fault::usage : Fault::internal, "PETSc: " + explanation);
}

VecHandle vector_over(const Communicator& communicator, std::span<double> values) {
  VecHandle vector;
  check_petsc(VecCreateMPIWithArray(communicator.handle(), 1, static_cast<Index>(values.size()),
                                    PETSC_DECIDE, values.data(), vector.out()));
  return vector;
}

PetscSession::PetscSession(const std::vector<std::string>& options)
    : words_{"valuerank", "-no_signal_handler"} {
  words_.insert(words_.end(), options.begin(), options.end());
  for (std::string& word : words_) arguments_.push_back(word.data());
  int count = static_cast<int>(arguments_.size());
  arguments_.push_back(nullptr);
  char** values = arguments_.data();
  check_petsc(PetscInitialize(&count, &values, nullptr, nullptr));
  check_petsc(PetscPushErrorHandler(keep_explanation, nullptr));
  // PETSc has MPI return its errors, and a lost message must never pass for a delivered one.
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

std::vector<std::string> PetscSession::unused_options() {
  Index count = 0;
  char** names = nullptr;
  check_petsc(PetscOptionsLeftGet(nullptr, &count, &names, nullptr));
  std::vector<std::string> unused(names, names + count);
  check_petsc(PetscOptionsLeftRestore(nullptr, &count, &names, nullptr));
  return unused;
}

PetscSession::~PetscSession() { static_cast<void>(PetscFinalize()); }

}  // namespace valuerank
