#include <algorithm>
#include <cmath>
#include <optional>

#include "pagerank/accelerators.hpp"
#include "pagerank/corrector.hpp"

namespace valuerank {
namespace {

// Decides when a solve for a correction ends.
class Watch {
 public:
  // `patience` is how many passes may go by without the norm halving.
  Watch(double start, double target, double attainable, double patience)
      : start_(start),
        best_(start),
        last_(start),
        target_(target),
        attainable_(attainable),
        patience_(patience) {}

  bool proceed(double norm) {
    constexpr double divergence = 1e5;
    last_ = norm;
    idle_ = norm <= best_ / 2 ? 0 : idle_ + 1;
    if (idle_ == 0) best_ = norm;
    failed_ = !(norm <= divergence * start_) || idle_ > patience_;
    // The solve ends with one more sweep, which should gain at least half as much as the others.
    const double rate = std::pow(norm / start_, 1 / ++passes_);
    return norm * std::min(2 * rate, 1.0) > target_ && norm > attainable_ && !failed_;
  }

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool gained() const { return last_ <= start_; }

 private:
  double start_, best_, last_, target_, attainable_, patience_;
  double passes_ = 0;
  double idle_ = 0;
  bool failed_ = false;
};

// The tuned path: it solves for a correction in single precision, and leaves the rest to
// refinement. Each time that fails, it turns to a slower and surer way.
class SweepCorrector : public Corrector {
 public:
  SweepCorrector(const System& system, const Tuning& tuning) : system_(system), tuning_(tuning) {}

  void improve(Iterate& iterate, double target) override {
    if (!iterate.affords(2)) return;
    if (way_ == Way::single_bicgstab) {
      if (!single_) single_.emplace(system_, tuning_).try_shift(iterate);
      correct(*single_, iterate, target);
    } else if (way_ == Way::multigrid) {
      multigrid_->improve(iterate, target);
    } else {
      if (!double_) double_.emplace(system_, tuning_);
      correct(*double_, iterate, target);
    }
  }

  bool fall_back() override {
    if (single_ && single_->shifts()) {
      single_->drop_shift();
      return true;
    }
    if (way_ == Way::double_plain) return false;
    single_.reset();
    multigrid_.reset();
    // Multigrid's set-up pays only where plain sweeps would need many thousands of passes.
    if (way_ == Way::double_bicgstab && system_.factor() >= 0.998) {
      double_.reset();
      multigrid_ = make_multigrid_corrector(system_);
    }
    way_ = way_ == Way::single_bicgstab ? Way::double_bicgstab
           : multigrid_                 ? Way::multigrid
                                        : Way::double_plain;
    return true;
  }

 private:
  enum class Way { single_bicgstab, double_bicgstab, multigrid, double_plain };

  template <class Real>
  void correct(SweptSystem<Real>& swept, Iterate& iterate, double target) {
    Iterate::Loan loan = iterate.borrow();
    const Certificate& certificate = loan.certificate;
    const double size = std::max(certificate.summary.largest(), underflow * 1e3);
    const auto norm_of = [&](const Norms& norms) {
      // A sum, unlike a maximum, passes a NaN on.
      const double own = std::isfinite(norms.sum) ? certificate.norm_of(norms.greatest, norms.sum)
                                                  : std::numeric_limits<double>::infinity();
      return certificate.in_l1 ? swept.communicator().sum(own) : swept.communicator().max(own);
    };

    SweptIterate<Real> correction;
    correction.shift = swept.start(loan.residual, 1 / size, correction.r);
    release(loan.residual);
    iterate.count_pass();  // Half here, and half to finish.
    correction.y.assign(swept.length(), 0);
    const double start =
        norm_of(swept.vectors().add_scaled(correction.r, correction.r, 0, correction.y));

    // Below this the sweeps' own residual no longer follows the true one.
    const double attainable = start * (std::is_same_v<Real, float> ? 1e-5 : 1e-12);
    const bool plain = way_ == Way::double_plain;
    const double patience = plain ? std::numeric_limits<double>::infinity()
                                  : std::clamp(1 / (1 - system_.factor()), 30.0, 500.0);
    Watch watch(start, target / size, attainable, patience);
    const Proceed proceed = [&](const Norms& norms) {
      const double norm = norm_of(norms);
      iterate.count_pass();
      iterate.report(norm / start * certificate.norm);
      return watch.proceed(norm) && iterate.affords(1);
    };
    if (start > 0 && iterate.affords(1)) {
      const FlushTinyToZero flush;
      (plain ? repeat_sweeps<Real> : bicgstab<Real>)(swept, correction, proceed);
    }

    if (watch.gained() || plain) {
      // One more sweep comes free, since the residual is at hand.
      swept.vectors().add_scaled(correction.y, correction.y, 1, correction.r);
      swept.finish(correction.y, correction.shift, size, loan.x);
    }
    if (watch.failed() && watch.gained() && swept.shifts()) swept.drop_shift();
  }

  const System& system_;
  const Tuning& tuning_;
  Way way_ = Way::single_bicgstab;
  std::optional<SweptSystem<float>> single_;
  std::optional<SweptSystem<double>> double_;
  std::unique_ptr<Corrector> multigrid_;
};

}  // namespace

std::unique_ptr<Corrector> make_sweep_corrector(const System& system,
                                                const SolverOptions& options) {
  return std::make_unique<SweepCorrector>(system, options.tuning);
}

}  // namespace valuerank
