#include "verification/claim.hpp"

#include <algorithm>
#include <cmath>

#include "verification/error_solver.hpp"

namespace valuerank {
namespace {

// I - c·M, near enough to precondition with.
MatHandle assemble(const Claim& claim) {
  const Graph& graph = claim.weights;
  Buffer<double> scales(claim.x.size(), 0);
  Buffer<double> diagonal(claim.x.size(), 1);
  for (Index i = 0; i < std::ssize(scales); ++i) {
    if (graph.rows().length(i) > 0) {
      scales[i] = static_cast<double>(-claim.factor / graph.row_sum(i));
    } else if (!claim.in_l1) {
      diagonal[i] = 1 - claim.factor;
    }
  }
  const Communicator& communicator = graph.communicator();
  const Index owned = graph.partition().owned();
  MatHandle scaled;
  MatHandle sum;
  check_petsc(MatDuplicate(graph.matrix(), MAT_COPY_VALUES, scaled.out()));
  check_petsc(MatDiagonalScale(scaled.get(), vector_over(communicator, scales).get(), nullptr));
  check_petsc(MatCreateAIJ(communicator.handle(), owned, owned, graph.states(), graph.states(), 1,
                           nullptr, 0, nullptr, sum.out()));
  check_petsc(MatDiagonalSet(sum.get(), vector_over(communicator, diagonal).get(), INSERT_VALUES));
  check_petsc(MatAXPY(sum.get(), 1, scaled.get(), DIFFERENT_NONZERO_PATTERN));
  if (claim.in_l1) check_petsc(MatTranspose(sum.get(), MAT_INPLACE_MATRIX, sum.out()));
  return sum;
}

class Judge {
 public:
  explicit Judge(const Claim& claim) : claim_(claim), sum_(claim.x.size()) {}

  Verdict decide(double tolerance) {
    constexpr int most_rounds = 6;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const Wide size = norm(claim_.x, claim_.in_l1);
    if (!std::isfinite(size)) return {infinity, infinity, false, 0};

    Verdict verdict{0, infinity, false, 0};
    for (int round = 0; round < most_rounds; ++round) {
      // The error is the correction, give or take the doubt.
      const Wide doubt = residual_norm() / (1 - static_cast<Wide>(claim_.factor));
      if (round == 0) verdict.residual = static_cast<double>(norm<Wide>(sum_, true));
      const Wide found = norm<double>(correction_, claim_.in_l1);
      verdict.error_bound =
          std::min(verdict.error_bound, static_cast<double>((found + doubt) * (1 + 1e-9L)));
      const Wide allowed =
          tolerance * (claim_.in_l1 ? 1 : std::max<Wide>(size - verdict.error_bound, 0));
      verdict.within_tolerance = verdict.error_bound <= allowed;
      const bool refuted = found > 10 * doubt && found - doubt > allowed;
      if (verdict.within_tolerance || refuted || !std::isfinite(doubt)) break;
      if (round + 1 < most_rounds && !refine_correction()) break;
    }
    verdict.work = passes_;
    return verdict;
  }

 private:
  // Infinite where an entry is not a number.
  template <class T>
  [[nodiscard]] Wide norm(std::span<const T> values, bool in_l1) const {
    Wide own = 0;
    for (const Wide value : values) {
      const Wide size = std::isnan(value) ? wide_infinity : std::abs(value);
      own = in_l1 ? own + size : std::max(own, size);
    }
    return over_ranks(own, in_l1);
  }

  [[nodiscard]] Wide over_ranks(Wide own, bool in_l1) const {
    return in_l1 ? claim_.weights.communicator().sum(own) : claim_.weights.communicator().max(own);
  }

  // Leaves the residual of x + correction in `sum_`, and bounds the norm of the exact one.
  Wide residual_norm() {
    for (Index i = 0; i < std::ssize(sum_); ++i) sum_[i] = claim_.b(i);
    const Wide of_b = std::numeric_limits<double>::epsilon() * norm<Wide>(sum_, claim_.in_l1);
    Wide rounding = add_image(claim_.x);
    if (corrected_) rounding += add_image(correction_);
    return norm<Wide>(sum_, claim_.in_l1) + over_ranks(rounding, claim_.in_l1) + of_b;
  }

  Wide add_image(std::span<const double> v) {
    ++passes_;
    return claim_.add_image(v, sum_);
  }

  static PetscErrorCode multiply(Mat matrix, Vec in, Vec out) {
    Judge* judge = nullptr;
    const double* v = nullptr;
    double* image = nullptr;
    check_petsc(MatShellGetContext(matrix, &judge));
    check_petsc(VecGetArrayRead(in, &v));
    check_petsc(VecGetArray(out, &image));
    std::ranges::fill(judge->sum_, 0);
    judge->add_image({v, judge->sum_.size()});
    std::ranges::transform(judge->sum_, image, [](Wide x) { return static_cast<double>(-x); });
    check_petsc(VecRestoreArrayRead(in, &v));
    return VecRestoreArray(out, &image);
  }

  // Returns whether there was anything to solve for.
  bool refine_correction() {
    const Communicator& communicator = claim_.weights.communicator();
    const auto owned = static_cast<Index>(sum_.size());
    const Wide scale = norm<Wide>(sum_, false);
    if (scale == 0) return false;
    Buffer<double> residual(owned);
    std::ranges::transform(sum_, residual.begin(),
                           [&](Wide r) { return static_cast<double>(r / scale); });

    MatHandle matrix;
    check_petsc(MatCreateShell(communicator.handle(), owned, owned, PETSC_DETERMINE,
                               PETSC_DETERMINE, this, matrix.out()));
    check_petsc(
        MatShellSetOperation(matrix.get(), MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
    const bool plain = assembled_.get() == nullptr;
    ErrorSolver solver(communicator, matrix.get(), assembled_.get(),
                       plain ? ErrorSolver::Means::plain : ErrorSolver::Means::multigrid, 1e-4);
    Buffer<double> step(owned);
    if (!solver.solve(residual, step) && plain) {
      assembled_ = assemble(claim_);
      return true;
    }

    corrected_ = true;
    correction_.resize(owned, 0);
    for (Index i = 0; i < owned; ++i) correction_[i] += static_cast<double>(scale * step[i]);
    return true;
  }

  const Claim& claim_;
  Buffer<Wide> sum_;
  Buffer<double> correction_;
  bool corrected_ = false;
  MatHandle assembled_;
  double passes_ = 0;
};

}  // namespace

Verdict judge(const Claim& claim, double tolerance) { return Judge(claim).decide(tolerance); }

}  // namespace valuerank
