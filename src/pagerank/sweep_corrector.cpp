#include "pagerank/sweep_corrector.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "pagerank/accelerators.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/mesh_likeness.hpp"
#include "pagerank/sparse_elimination.hpp"
#include "pagerank/watch.hpp"

namespace valuerank {
namespace {

// The tuned path: it solves for a correction in single precision, and leaves the rest to
// refinement. Each time that fails, it turns to a slower and surer way.
class SweepCorrector : public Corrector {
 public:
  SweepCorrector(const System& system, const Tuning& tuning, Means means)
      : system_(system), tuning_(tuning), means_(means) {}

  void improve(Iterate& iterate, double target) override {
    if (!iterate.affords(2)) return;
    if (way_ == Way::band && !heavy_) heavy_ = make_band_corrector(system_);
    if (way_ == Way::band && !heavy_) way_ = Way::single;
    // Near the answer, the sweeps of a resumed run might not show again that they are too slow.
    const bool discounted = system_.factor() < 1 - 1e-11 && !taken_aside(system_);
    Checkpoint* checkpoint = discounted ? iterate.meter().checkpoint() : nullptr;
    if (way_ == Way::single && (means_ == Means::beyond_sweeps || Kept::awaits(checkpoint, "slow")))
      leave_sweeps();
    if (way_ == Way::elimination && !heavy_) eliminate(iterate.meter());
    if (heavy_ && way_ != Way::band) {
      Kept(checkpoint, "slow", system_.owned(), [](std::span<double> marks) {
        std::ranges::fill(marks, 1);
      }).settle();
    }
    if (way_ == Way::single) {
      if (!single_) single_.emplace(system_, tuning_).try_shift(iterate);
      correct(*single_, iterate, target);
    } else if (heavy_) {
      heavy_->improve(iterate, target);
    } else if (way_ != Way::none) {
      if (!double_) double_.emplace(system_, tuning_);
      correct(*double_, iterate, target);
    }
    if (std::exchange(slow_, false)) {
      leave_sweeps();
      improve(iterate, target);
    }
  }

  bool fall_back() override {
    // The first correction of a nearly closed system can be large, and leave a residual to match.
    if (std::exchange(excused_, false)) return true;
    if (heavy_ && heavy_->fall_back()) return true;
    if (way_ == Way::band) {
      turn_to(Way::single);
    } else if (single_ && std::exchange(by_orthomin_, false)) {
      return true;
    } else if (single_ && single_->shifts()) {
      single_->drop_shift();
    } else if (way_ == Way::single || way_ == Way::multigrid) {
      turn_to(tried_double_ ? last_way() : Way::double_bicgstab);
    } else if (way_ == Way::double_bicgstab) {
      tried_double_ = true;
      leave_sweeps();
    } else if (way_ == Way::elimination) {
      turn_to(Way::none);  // What an exact solve cannot gain, nothing can.
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] bool gave_up() const override { return way_ == Way::none; }

 private:
  enum class Way { band, single, double_bicgstab, multigrid, elimination, double_plain, none };

  // A costly set-up pays only where plain sweeps would need many thousands of passes.
  static constexpr double slow_factor = 0.998;

  [[nodiscard]] bool only_sweeps() const {
    return means_ == Means::sweeps || means_ == Means::first_sweeps;
  }

  void turn_to(Way way) {
    single_.reset();
    heavy_.reset();
    way_ = way;
  }

  // Without a discount, the caller eliminates, since it can then do without a residual.
  [[nodiscard]] Way last_way() const {
    if (only_sweeps() || system_.factor() == 1 || (!system_.of_values() && system_.leak() < 1e-11))
      return Way::none;
    return system_.factor() >= slow_factor ? Way::elimination : Way::double_plain;
  }

  void eliminate(WorkMeter& meter) {
    double_.reset();
    auto found = SparseElimination::of(system_, SparseElimination::Effort::utmost, tuning_, meter);
    if (!found) return turn_to(Way::double_plain);
    heavy_ = make_elimination_corrector(std::make_shared<SparseElimination>(std::move(*found)));
  }

  [[nodiscard]] bool multigrid_may_pay() const {
    return !tried_multigrid_ && system_.factor() >= slow_factor;
  }

  void leave_sweeps() {
    if (only_sweeps()) return turn_to(Way::none);
    turn_to(tried_double_ ? last_way() : Way::double_bicgstab);
    if (!multigrid_may_pay()) return;
    tried_multigrid_ = true;
    double_.reset();
    // Elimination does not fill up a thin chain, and coarse levels do it little good.
    if (last_way() == Way::elimination && shape_of(system_) == Shape::thin)
      return turn_to(Way::elimination);
    heavy_ = make_multigrid_corrector(system_, mesh_like(false));
    if (heavy_) way_ = Way::multigrid;
  }

  // On other graphs than meshes multigrid takes far longer, and their few slow modes yield to
  // BiCGStab in the end.
  bool prefers_multigrid(const Watch& watch, bool banded) {
    // Sweeps along diagonals are several times as cheap as others.
    const double fair_trial = banded ? 50 : 25;
    const double multigrid_passes = banded ? 1000 : 200;
    return watch.passes() >= fair_trial && watch.forecast() > multigrid_passes &&
           multigrid_may_pay() && mesh_like(banded);
  }

  bool mesh_like(bool banded) {
    if (!mesh_like_) mesh_like_ = banded || is_mesh_like(system_);
    return *mesh_like_;
  }

  // Small closed classes, which trap a walk on the web, show as a slow residual in few states.
  [[nodiscard]] bool suggests_classes(const Watch& watch, const Norms& norms, bool banded) const {
    constexpr double trial = 8;
    constexpr double class_passes = 30;  // That take as long as going class by class.
    constexpr double few = 0.03;
    if (means_ != Means::first_sweeps || banded || watch.passes() < trial ||
        watch.forecast() < class_passes)
      return false;
    const Communicator& communicator = system_.communicator();
    const double spread = communicator.sum(norms.sum) / communicator.max(norms.greatest);
    return spread < few * static_cast<double>(system_.active_states());
  }

  template <class Real>
  void correct(SweptSystem<Real>& swept, Iterate& iterate, double target) {
    Iterate::Loan loan = iterate.borrow();
    const Certificate& certificate = loan.certificate;
    const double size = std::max(certificate.summary.largest(), underflow * 1e3);
    const auto norm_of = [&](const Norms& norms) {
      return norm_over(swept.communicator(), certificate, norms);
    };

    SweptIterate<Real> correction;
    correction.shift = swept.start(loan.residual, 1 / size, correction.r);
    release(loan.residual);
    iterate.meter().add(swept.cost());
    correction.y.assign(swept.length(), 0);
    const double start =
        norm_of(swept.vectors().add_scaled(correction.r, correction.r, 0, correction.y));

    // Below this the sweeps' own residual no longer follows the true one.
    const double attainable = start * (std::is_same_v<Real, float> ? 1e-5 : 1e-12);
    const bool plain = way_ == Way::double_plain;
    const double patience = plain ? std::numeric_limits<double>::infinity()
                                  : std::clamp(1 / (1 - system_.factor()), 30.0,
                                               std::is_same_v<Real, float> ? 150.0 : 500.0);
    Watch watch(start, target / size, attainable, patience);
    const auto affords_a_step = [&] {
      return iterate.meter().allows(swept.cost() + system_.active_entries());
    };
    const Unfinished unfinished(iterate.meter().checkpoint(), loan.x, [&](std::span<double> x) {
      if (watch.gained() || plain) swept.finish(correction.y, correction.shift, size, x);
    });
    const Proceed proceed = [&](const Norms& norms) {
      const double norm = norm_of(norms);
      const bool unmet = watch.proceed(norm);
      iterate.meter().add(swept.cost());
      iterate.report(norm / start * certificate.norm);
      if (!unmet || !affords_a_step()) return false;
      if (suggests_classes(watch, norms, swept.banded())) {
        iterate.meter().set_limit(iterate.meter().passes() + 1.5);
        return false;
      }
      slow_ = prefers_multigrid(watch, swept.banded());
      return !slow_;
    };
    if (start > 0 && affords_a_step()) {
      const FlushTinyToZero flush;
      if (plain) {
        repeat_sweeps(swept, correction, proceed);
      } else {
        by_orthomin_ = by_orthomin_ && way_ == Way::single && orthomin(swept, correction, proceed);
        if (!by_orthomin_) bicgstab(swept, correction, proceed);
      }
    }

    if (watch.gained() || plain) {
      // One more sweep comes free, since the residual is at hand.
      swept.vectors().add_scaled(correction.y, correction.y, 1, correction.r);
      swept.finish(correction.y, correction.shift, size, loan.x);
    }
    if (watch.failed() && watch.gained() && !std::exchange(by_orthomin_, false) && swept.shifts())
      swept.drop_shift();
    excused_ = std::exchange(first_, false) && swept.shifts() && system_.factor() == 1;
  }

  const System& system_;
  const Tuning& tuning_;
  Means means_;
  std::optional<bool> mesh_like_;
  bool first_ = true, excused_ = false, slow_ = false;
  // Its two more vectors fit the memory budget only where there are enough entries to a state.
  bool by_orthomin_ = system_.active_entries() >= 2 * system_.active_states();
  bool tried_double_ = false, tried_multigrid_ = false;
  Way way_ = Way::band;
  std::optional<SweptSystem<float>> single_;
  std::optional<SweptSystem<double>> double_;
  std::unique_ptr<Corrector> heavy_;  // A band, multigrid or elimination.
};

}  // namespace

std::unique_ptr<Corrector> make_sweep_corrector(const System& system, const Tuning& tuning,
                                                Means means) {
  return std::make_unique<SweepCorrector>(system, tuning, means);
}

}  // namespace valuerank
