#include <algorithm>
#include <cmath>
#include <limits>

#include "pagerank/accelerators.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/sweep_corrector.hpp"
#include "valuerank/kernels/band.hpp"

namespace valuerank {
namespace {

// With I - c·M = B - E, the correction for R is B⁻¹·(R + y), where (I - E·B⁻¹)·y = E·B⁻¹·R. That
// system lives on the few rows that reach beyond a rank's band, and BiCGStab solves it.
class BandCorrector : public Corrector {
 public:
  BandCorrector(const System& system, BandWidths widths)
      : system_(system), factors_(system.equation(), widths), rows_(factors_.coupled_rows()) {}

  [[nodiscard]] bool sound() const { return factors_.sound(); }

  void improve(Iterate& iterate, double target) override {
    Iterate::Loan loan = iterate.borrow();
    const double size = std::max(loan.certificate.summary.largest(), underflow * 1e3);
    for (double& entry : loan.residual) entry /= size;
    {
      const FlushTinyToZero flush;
      if (communicator().any(!rows_.empty())) {
        add_coupling(iterate, loan, size, target / size);
      }
      factors_.solve(loan.residual);
    }
    add_if_finite(size, loan.residual, loan.x);
    iterate.count_pass();
  }

  // The system for y, as `bicgstab` sees it.
  [[nodiscard]] const Communicator& communicator() const { return system_.communicator(); }
  [[nodiscard]] const VectorKernels<double>& vectors() const { return vectors_; }
  [[nodiscard]] Index length() const { return static_cast<Index>(padded(std::ssize(rows_))); }
  double apply(const Buffer<double>& y, Buffer<double>& out) {
    std::ranges::fill(work_, 0);
    add_at_rows(y, work_);
    solve_and_couple(out);
    vectors_.add_scaled(out, y, -1, out);
    return 0;
  }

 private:
  void add_if_finite(double size, std::span<const double> correction, std::span<double> x) const {
    const auto finite = [size](double entry) { return std::isfinite(size * entry); };
    if (communicator().any(!std::ranges::all_of(correction, finite))) return;
    for (Index i = 0; i < system_.owned(); ++i) x[i] += size * correction[i];
  }

  void add_at_rows(const Buffer<double>& y, std::span<double> x) const {
    for (std::size_t k = 0; k < rows_.size(); ++k) x[rows_[k]] += y[k];
  }

  // out = E·B⁻¹·work
  void solve_and_couple(Buffer<double>& out) {
    factors_.solve(work_);
    const Buffer<double> ghosts = system_.halo().ghost_values<double>(work_);
    out.assign(length(), 0);
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      out[k] = factors_.rest_of(rows_[k], work_, ghosts);
    }
  }

  void add_coupling(Iterate& iterate, Iterate::Loan& loan, double size, double target) {
    if (!iterate.affords(3)) return;
    Buffer<double>& residual = loan.residual;
    work_ = residual;
    SweptIterate<double> coupling{Buffer<double>(length(), 0), 0, {}};
    solve_and_couple(coupling.r);
    // News passes one rank per step, and long jumps make a plateau that a restart would repeat.
    const int patience = 100 + 4 * communicator().size();
    double best = std::numeric_limits<double>::infinity();
    int idle = 0;
    const Unfinished unfinished(iterate.meter().checkpoint(), loan.x, [&](std::span<double> x) {
      work_ = residual;
      add_at_rows(coupling.y, work_);
      factors_.solve(work_);
      add_if_finite(size, work_, x);
    });
    const Proceed proceed = [&](const Norms& norms) {
      iterate.count_pass();
      const double norm = norm_over(communicator(), loan.certificate, norms);
      idle = norm <= best / 2 ? 0 : idle + 1;
      if (idle == 0) best = norm;
      return norm > target / 4 && std::isfinite(norm) && idle < patience && iterate.affords(2);
    };
    if (proceed(vectors_.add_scaled(coupling.r, coupling.r, 0, coupling.y))) {
      bicgstab<double>(*this, coupling, proceed);
    }
    add_at_rows(coupling.y, residual);
    release(work_);
  }

  const System& system_;
  BandFactors factors_;
  std::span<const Index> rows_;
  Buffer<double> work_;
  VectorKernels<double> vectors_ = VectorKernels<double>::best();
};

}  // namespace

std::unique_ptr<Corrector> make_band_corrector(const System& system) {
  const Communicator& communicator = system.communicator();
  const std::optional<BandWidths> widths = narrow_band(system.equation());
  if (communicator.any(!widths)) return {};
  auto corrector = std::make_unique<BandCorrector>(system, widths.value_or(BandWidths()));
  if (communicator.any(!corrector->sound())) return {};
  return corrector;
}

}  // namespace valuerank
