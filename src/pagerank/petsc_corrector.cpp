#include <algorithm>
#include <cmath>

#include "pagerank/corrector.hpp"
#include "pagerank/operator_matrix.hpp"

namespace valuerank {
namespace {

// Any of PETSc's Krylov methods and preconditioners, as its options choose them.
class PetscCorrector : public Corrector {
 public:
  explicit PetscCorrector(const System& system) : communicator_(system.communicator()) {
    PetscBool symmetric = PETSC_FALSE;
    PC preconditioner = nullptr;
    check_petsc(KSPCreate(communicator_.handle(), solver_.out()));
    check_petsc(KSPSetType(solver_.get(), KSPBCGS));
    check_petsc(KSPGetPC(solver_.get(), &preconditioner));
    check_petsc(PCSetType(preconditioner, PCEISENSTAT));
    check_petsc(KSPSetFromOptions(solver_.get()));
    check_petsc(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(solver_.get()), &symmetric,
                                          KSPCG, KSPCR, KSPMINRES, KSPPIPECG, ""));
    matrix_.emplace(system, symmetric == PETSC_TRUE);
    check_petsc(KSPSetOperators(solver_.get(), matrix_->get(), matrix_->get()));
    PetscBool given = PETSC_FALSE;
    check_petsc(PetscOptionsHasName(nullptr, nullptr, "-ksp_rtol", &given));
    user_sets_tolerance_ = given == PETSC_TRUE;
    check_petsc(KSPGetTolerances(solver_.get(), nullptr, nullptr, nullptr, &most_iterations_));
    PetscBool two = PETSC_FALSE;
    check_petsc(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(solver_.get()), &two,
                                          KSPBCGS, KSPFBCGS, KSPIBCGS, KSPBCGSL, KSPBICG, KSPCGS,
                                          KSPTFQMR, ""));
    passes_per_iteration_ = two == PETSC_TRUE ? 2 : 1;
  }

  void improve(Iterate& iterate, double target) override {
    const Count entries = iterate.system().active_entries();
    WorkMeter& meter = iterate.meter();
    Index iterations = most_iterations_;
    while (iterations > 0 &&
           !meter.allows((Count{iterations} * passes_per_iteration_ + 1) * entries)) {
      iterations -= iterations / 8 + 1;
    }
    if (iterations == 0) return;

    Iterate::Loan loan = iterate.borrow();
    // PETSc measures another norm, of the preconditioned residual, so leave it some room.
    const double reduction = std::max(0.25 * target / loan.certificate.norm, 1e-14);
    check_petsc(KSPSetTolerances(solver_.get(), user_sets_tolerance_ ? PETSC_DEFAULT : reduction,
                                 PETSC_DEFAULT, PETSC_DEFAULT, iterations));
    // Scaled to 1, so that squares neither overflow nor underflow.
    const double size = loan.certificate.norm;
    for (double& entry : loan.residual) entry /= size;
    matrix_->scale_rows(loan.residual);
    Buffer<double> correction(loan.x.size());
    check_petsc(KSPSolve(solver_.get(), vector_over(communicator_, loan.residual).get(),
                         vector_over(communicator_, correction).get()));

    KSPConvergedReason reason{};
    check_petsc(KSPGetConvergedReason(solver_.get(), &reason));
    check_petsc(KSPGetIterationNumber(solver_.get(), &iterations));
    meter.add(Count{iterations} * passes_per_iteration_ * entries);
    const bool finite = std::ranges::all_of(correction, [](double d) { return std::isfinite(d); });
    if (communicator_.any(!finite) || reason == KSP_DIVERGED_DTOL) return;
    for (std::size_t i = 0; i < correction.size(); ++i) loan.x[i] += size * correction[i];
  }

 private:
  Communicator communicator_;
  std::optional<OperatorMatrix> matrix_;
  KspHandle solver_;
  bool user_sets_tolerance_ = false;
  Index most_iterations_ = 0;
  int passes_per_iteration_ = 1;
};

}  // namespace

std::unique_ptr<Corrector> make_petsc_corrector(const System& system,
                                                const SolverOptions& /*options*/) {
  return std::make_unique<PetscCorrector>(system);
}

}  // namespace valuerank
