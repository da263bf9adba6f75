#include "verification/error_solver.hpp"

#include "valuerank/parallel/memory.hpp"

namespace valuerank {
namespace {

// Factors that outgrow a multiple of the matrix fail at once, where they would take hours.
void use_factors([[maybe_unused]] const Communicator& communicator, [[maybe_unused]] Mat assembled,
                 PC preconditioner) {
#ifdef PETSC_HAVE_MUMPS
  constexpr Index most_megabytes_control = 23;
  constexpr Index spare_percent_control = 14;
  MatInfo info;
  check_petsc(MatGetInfo(assembled, MAT_GLOBAL_MAX, &info));
  const auto free = static_cast<double>(free_memory_per_rank(communicator));
  const double bytes = 2e8 + std::min(400 * info.nz_used, free / 2);
  Mat factors = nullptr;
  check_petsc(PCSetType(preconditioner, PCLU));
  check_petsc(PCFactorSetMatSolverType(preconditioner, MATSOLVERMUMPS));
  check_petsc(PCFactorSetUpMatSolverType(preconditioner));
  check_petsc(PCFactorGetMatrix(preconditioner, &factors));
  check_petsc(MatMumpsSetIcntl(factors, most_megabytes_control, static_cast<Index>(bytes / 1e6)));
  check_petsc(MatMumpsSetIcntl(factors, spare_percent_control, 50));
#else
  check_petsc(PCSetType(preconditioner, PCBJACOBI));
#endif
}

}  // namespace

ErrorSolver::ErrorSolver(const Communicator& communicator, Mat matrix, Mat assembled, Means means,
                         double reduction)
    : communicator_(communicator), means_(means) {
  check_petsc(KSPCreate(communicator.handle(), solver_.out()));
  check_petsc(KSPSetOperators(solver_.get(), matrix, means == Means::plain ? matrix : assembled));
  // BiCGStab needs little memory. Where it fails, as on long cycles, spend more.
  check_petsc(KSPSetType(solver_.get(), means < Means::factors ? KSPBCGS : KSPFGMRES));
  // On a stiff chain the residual soars before it falls.
  constexpr double divergence = 1e20;
  check_petsc(KSPSetTolerances(solver_.get(), reduction, 0, divergence,
                               means == Means::factors ? 30 : 300));
  PC preconditioner = nullptr;
  check_petsc(KSPGetPC(solver_.get(), &preconditioner));
  if (means == Means::factors) {
    use_factors(communicator, assembled, preconditioner);
  } else if (means == Means::multigrid) {
    check_petsc(PCSetType(preconditioner, petsc_has_multigrid ? PCHYPRE : PCBJACOBI));
  } else {
    check_petsc(PCSetType(preconditioner, means == Means::sweeps ? PCSOR : PCNONE));
  }
}

bool ErrorSolver::solve(std::span<double> residual, std::span<double> error) {
  check_petsc(KSPSolve(solver_.get(), vector_over(communicator_, residual).get(),
                       vector_over(communicator_, error).get()));
  KSPConvergedReason reason{};
  check_petsc(KSPGetConvergedReason(solver_.get(), &reason));
  return reason > 0;
}

std::optional<ErrorSolver::Means> ErrorSolver::next_means() const {
  if (means_ < Means::factors) return Means::factors;
  if (means_ == Means::multigrid) return {};
#ifdef PETSC_HAVE_MUMPS
  // Where factors fit and fail, the matrix is singular to rounding, and hypre would stop the run.
  PC preconditioner = nullptr;
  PCFailedReason reason{};
  check_petsc(KSPGetPC(solver_.get(), &preconditioner));
  check_petsc(PCGetFailedReason(preconditioner, &reason));
  if (!communicator_.any(reason == PC_FACTOR_OUTMEMORY)) return {};
#endif
  return Means::multigrid;
}

Index ErrorSolver::iterations() const {
  Index count = 0;
  check_petsc(KSPGetIterationNumber(solver_.get(), &count));
  return count;
}

}  // namespace valuerank
