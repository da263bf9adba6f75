#include <algorithm>
#include <cmath>

#include "pagerank/corrector.hpp"
#include "pagerank/multigrid/mesh_corrector.hpp"
#include "pagerank/operator_matrix.hpp"
#include "pagerank/spare_memory.hpp"
#include "valuerank/pagerank/checkpoint.hpp"

namespace valuerank {
namespace {

void set_petsc_default(const char* name, const char* value) {
  PetscBool given = PETSC_FALSE;
  check_petsc(PetscOptionsHasName(nullptr, nullptr, name, &given));
  if (given == PETSC_FALSE) check_petsc(PetscOptionsSetValue(nullptr, name, value));
}

// Any of PETSc's Krylov methods and preconditioners, as its options choose them.
class PetscCorrector : public Corrector {
 public:
  // Options with the `prefix` override the two types.
  PetscCorrector(const System& system, KSPType method, PCType preconditioning, const char* prefix)
      : communicator_(system.communicator()), margin_(system.factor() < 1 ? 0.25 : 1e-3) {
    PC preconditioner = nullptr;
    check_petsc(KSPCreate(communicator_.handle(), solver_.out()));
    check_petsc(KSPSetOptionsPrefix(solver_.get(), prefix));
    check_petsc(KSPSetType(solver_.get(), method));
    check_petsc(KSPGetPC(solver_.get(), &preconditioner));
    check_petsc(PCSetType(preconditioner, preconditioning));
    check_petsc(KSPSetFromOptions(solver_.get()));
    matrix_.emplace(system, is_one_of({KSPCG, KSPCR, KSPMINRES, KSPPIPECG}));
    check_petsc(KSPSetOperators(solver_.get(), matrix_->get(), matrix_->get()));

    PetscBool given = PETSC_FALSE;
    check_petsc(PetscOptionsHasName(nullptr, prefix, "-ksp_rtol", &given));
    user_sets_tolerance_ = given == PETSC_TRUE;
    check_petsc(
        KSPGetTolerances(solver_.get(), &relative_, &absolute_, &divergence_, &most_iterations_));
    if (is_one_of({KSPBCGS, KSPFBCGS, KSPIBCGS, KSPBCGSL, KSPBICG, KSPCGS, KSPTFQMR})) {
      passes_per_iteration_ = 2;
    }
  }

  // A strong preconditioner makes PETSc's norm that of the error, and gains a digit per iteration.
  void tune_for_multigrid() {
    most_iterations_ = 150;
    margin_ *= std::min(margin_, 0.05);
  }

  // Where PETSc has reached its target and the residual has not, the two norms are far apart.
  bool fall_back() override {
    if (!std::exchange(reached_target_, false) || margin_ < 1e-12) return false;
    margin_ *= 1e-3;
    return true;
  }

  void improve(Iterate& iterate, double target) override {
    if (checkpoint_ == nullptr && iterate.meter().checkpoint() != nullptr) {
      checkpoint_ = iterate.meter().checkpoint();
      check_petsc(KSPMonitorSet(solver_.get(), yield_to_checkpoint, this, nullptr));
    }
    Index left = most_iterations_;
    do {
      left -= solve(iterate, target, left);
    } while (std::exchange(interrupted_, false) && iterate.certificate().norm > target);
  }

 private:
  // Under some preconditioners PETSc has no solution to show before it ends. So it is made to end,
  // but for a mere save not so often that the restarts would spoil the method.
  static PetscErrorCode yield_to_checkpoint(KSP solver, Index iteration, double /*norm*/,
                                            void* context) {
    constexpr Index least_run = 60;
    auto& self = *static_cast<PetscCorrector*>(context);
    const Checkpoint::Call call = self.checkpoint_->call();
    const bool yields = call == Checkpoint::Call::save_and_stop ||
                        (call == Checkpoint::Call::save && iteration >= least_run);
    if (!yields || iteration == 0) return {};
    self.interrupted_ = true;
    return KSPSetTolerances(solver, self.relative_, self.absolute_, self.divergence_, iteration);
  }

  // Returns how many of the iterations it has used.
  Index solve(Iterate& iterate, double target, Index iterations) {
    const Count entries = iterate.system().active_entries();
    WorkMeter& meter = iterate.meter();
    while (iterations > 0 &&
           !meter.allows((Count{iterations} * passes_per_iteration_ + 1) * entries)) {
      iterations -= iterations / 8 + 1;
    }
    if (iterations <= 0) return 0;

    Iterate::Loan loan = iterate.borrow();
    // PETSc measures another norm, of the preconditioned residual, so leave it some room.
    const double reduction = std::max(margin_ * target / loan.certificate.norm, 1e-14);
    check_petsc(KSPSetTolerances(solver_.get(), user_sets_tolerance_ ? relative_ : reduction,
                                 absolute_, divergence_, iterations));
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
    reached_target_ = reason > 0 && !user_sets_tolerance_;
    const bool finite = std::ranges::all_of(correction, [](double d) { return std::isfinite(d); });
    if (!communicator_.any(!finite) && reason != KSP_DIVERGED_DTOL) {
      for (std::size_t i = 0; i < correction.size(); ++i) loan.x[i] += size * correction[i];
    }
    // The checkpoint waits for the certificate, so that a run that stops reports this work too.
    Checkpoint* checkpoint = meter.checkpoint();
    meter.set_checkpoint(nullptr);
    meter.add(Count{iterations} * passes_per_iteration_ * entries);
    meter.set_checkpoint(checkpoint);
    if (interrupted_) iterate.report(size);
    return iterations;
  }

  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> methods) const {
    KSPType method = nullptr;
    check_petsc(KSPGetType(solver_.get(), &method));
    return std::ranges::find(methods, std::string_view(method)) != methods.end();
  }

  Communicator communicator_;
  double margin_;
  bool reached_target_ = false, interrupted_ = false;
  Checkpoint* checkpoint_ = nullptr;
  std::optional<OperatorMatrix> matrix_;
  KspHandle solver_;
  bool user_sets_tolerance_ = false;
  double relative_ = 0, absolute_ = 0, divergence_ = 0;
  Index most_iterations_ = 0;
  int passes_per_iteration_ = 1;
};

}  // namespace

std::unique_ptr<Corrector> make_petsc_corrector(const System& system,
                                                const SolverOptions& /*options*/) {
  return std::make_unique<PetscCorrector>(system, KSPBCGS, PCEISENSTAT, nullptr);
}

std::unique_ptr<Corrector> make_multigrid_corrector(const System& system, bool mesh_like) {
  if (mesh_like && system.of_values() && system.factor() < 1) return make_mesh_corrector(system);
  // Generous, for the coarse levels and GMRES's vectors.
  const Count needed = 300 * (system.equation().matrix.entries() + 2 * Count{system.owned()});
  if (!can_spare(system.communicator(), needed, "multigrid")) return {};
  if (mesh_like && !system.of_values() && system.leak() > 1e-11) {
    return make_mesh_corrector_for_mass(system);
  }
  // One sweep on the way down and one back on the way up cost half of hypre's usual smoothing, and
  // follow a drift in either direction.
  set_petsc_default("-multigrid_pc_hypre_boomeramg_relax_type_down", "SOR/Jacobi");
  set_petsc_default("-multigrid_pc_hypre_boomeramg_relax_type_up", "backward-SOR/Jacobi");
  set_petsc_default("-aggregation_pc_gamg_agg_nsmooths", "0");
  set_petsc_default("-aggregation_pc_gamg_aggressive_coarsening", "0");
  set_petsc_default("-aggregation_pc_gamg_coarse_eq_limit", "500");
  set_petsc_default("-aggregation_mg_levels_ksp_type", "richardson");
  set_petsc_default("-aggregation_mg_levels_ksp_max_it", "1");
  set_petsc_default("-aggregation_mg_levels_pc_type", "sor");
  set_petsc_default("-aggregation_ksp_gmres_restart", "60");
  const bool hypre = mesh_like && petsc_has_multigrid;
  auto corrector = std::make_unique<PetscCorrector>(system, KSPGMRES, hypre ? PCHYPRE : PCGAMG,
                                                    hypre ? "multigrid_" : "aggregation_");
  corrector->tune_for_multigrid();
  return corrector;
}

}  // namespace valuerank
