#pragma once

#include <petscksp.h>

#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "valuerank/base/index.hpp"
#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

static_assert(std::is_same_v<PetscScalar, double>, "valuerank needs a real, double PETSc");
static_assert(std::is_same_v<PetscInt, Index>);

#ifdef PETSC_HAVE_HYPRE
inline constexpr bool petsc_has_multigrid = true;
#else
inline constexpr bool petsc_has_multigrid = false;
#endif

/// Throws an Error with PETSc's own explanation unless `code` means success.
void check_petsc(PetscErrorCode code);

/// After an error PETSc's objects may be half changed, and destroying them can crash or hang.
bool petsc_has_failed();

/// Owns one PETSc object.
template <class Object, PetscErrorCode (*destroy)(Object*)>
class PetscHandle {
 public:
  PetscHandle() = default;
  PetscHandle(PetscHandle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  PetscHandle& operator=(PetscHandle&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  PetscHandle(const PetscHandle&) = delete;
  PetscHandle& operator=(const PetscHandle&) = delete;
  ~PetscHandle() {
    if (object_ != nullptr && !petsc_has_failed()) static_cast<void>(destroy(&object_));
  }

  [[nodiscard]] Object get() const { return object_; }
  /// Where a PETSc constructor puts the object.
  Object* out() { return &object_; }

 private:
  Object object_ = nullptr;
};

using MatHandle = PetscHandle<Mat, MatDestroy>;
using VecHandle = PetscHandle<Vec, VecDestroy>;
using KspHandle = PetscHandle<KSP, KSPDestroy>;

/// Collective. A PETSc vector over `values`, which must outlive it.
VecHandle vector_over(const Communicator& communicator, std::span<double> values);

/// MPI and PETSc, started and ended with this object.
class PetscSession {
 public:
  /// `options` are PETSc's own, such as {"-ksp_type", "gmres"}.
  explicit PetscSession(const std::vector<std::string>& options);
  PetscSession(const PetscSession&) = delete;
  PetscSession& operator=(const PetscSession&) = delete;
  ~PetscSession();

  /// The names of the options that nothing has asked for so far.
  [[nodiscard]] static std::vector<std::string> unused_options();

 private:
  // PETSc keeps pointers to its arguments until it ends.
  std::vector<std::string> words_;
  std::vector<char*> arguments_;
};

}  // namespace valuerank
