#include <algorithm>
#include <array>
#include <cmath>

#include "pagerank/corrector.hpp"
#include "pagerank/ledger.hpp"
#include "pagerank/single_lights.hpp"
#include "pagerank/stationary_weights.hpp"

namespace valuerank {
namespace {

bool is_greedy(Schedule schedule) {
  return schedule != Schedule::round_robin && schedule != Schedule::theta;
}

// With rough weights the restarts can slow the iteration or make it diverge. They are kept only
// while the cash, relative to the history, shrinks about as fast as plain iteration is bound to.
class Guard {
 public:
  explicit Guard(const System& system)
      : window_(passes * system.active_entries()),
        required_(std::pow(1 - system.leak(), passes / 2)) {}

  bool accepts(double cash, Count work) {
    least_ = std::min(least_, cash);
    if (!(cash <= 100 * least_)) return false;
    // Rounds count too, since local ones are next to no work.
    if (work < window_end_ && ++rounds_ < 10 * passes) return true;
    rounds_ = 0;
    window_end_ = work + window_;
    return cash <= required_ * std::exchange(at_window_start_, cash);
  }

 private:
  static constexpr int passes = 20;
  Count window_;
  double required_;
  Count window_end_ = 0;
  int rounds_ = 0;
  double least_ = std::numeric_limits<double>::infinity();
  double at_window_start_ = std::numeric_limits<double>::infinity();
};

// Red-Light-Green-Light (Avrachenkov, Brown and Litvak), in rounds. A round goes through the states
// in order, and its restarts, which have rank one, are spread when it ends. On one rank the greedy
// schedules give single lights instead, and rounds only mark where progress is measured.
class Rlgl {
 public:
  Rlgl(Ledger& ledger, Schedule schedule, bool singly, Iterate& iterate)
      : ledger_(ledger),
        lights_(ledger.lights()),
        schedule_(schedule),
        singly_(singly),
        iterate_(iterate) {}

  // Returns false where the restarts have proved harmful.
  bool run(double target) {
    const Unfinished unfinished(iterate_.meter().checkpoint(), lights_.x(),
                                [this](std::span<double> x) { ledger_.complete(x); });
    target = lights_.reachable(target);
    if (ledger_.has_restarts() && is_greedy(schedule_)) gather_history(target);
    const bool trusted = give_rounds(target);
    if (trusted || survey().norm <= lights_.certificate().norm) ledger_.complete(lights_.x());
    return trusted;
  }

 private:
  struct Survey {
    double norm;  // Of the answer's residual. The others are in the ledger's scale.
    double cash, history, greatest_priority;
  };

  // Where the history is in a few states, they owe all the cash, and a greedy schedule takes the
  // history back to zero. So a first one is gathered without restarts.
  void gather_history(double target) {
    Survey now = survey();
    if (now.history != 0) return;
    if (singly_) single_.emplace(ledger_, schedule_, false);
    const double enough = now.cash / 2;
    const Count end = iterate_.meter().entries() + 2 * iterate_.system().active_entries();
    while (now.cash > enough && iterate_.meter().entries() < end && lights_.affords_round() &&
           give_round(now, target)) {
      lights_.trace();
      now = survey();
    }
  }

  bool give_rounds(double target) {
    const bool with_restarts = ledger_.has_restarts();
    if (singly_) single_.emplace(ledger_, schedule_, with_restarts);
    Guard guard(iterate_.system());
    // States of little weight wait until the others are nearly done, which only the cash shows.
    Patience with_norm(iterate_);
    Patience with_cash(iterate_);
    while (lights_.affords_round()) {
      if (with_restarts && !ledger_.spread_restarts()) return false;
      const Survey now = survey();
      iterate_.report(now.norm);
      iterate_.trace([this](std::span<double> x) { ledger_.complete(x); });
      if (!std::isfinite(now.cash)) return !with_restarts;
      if (now.norm <= target) break;
      if (with_restarts && !guard.accepts(now.cash / now.history, iterate_.meter().entries()))
        return false;
      const bool norm_shrinks = with_norm.lasts(now.norm);
      const bool cash_shrinks = with_cash.lasts(now.cash / std::abs(ledger_.scale()));
      if (!(norm_shrinks || cash_shrinks) || !give_round(now, target)) return !with_restarts;
    }
    return true;
  }

  bool give_round(const Survey& now, double target) {
    if (single_) {
      for (Index state = single_->next();
           state != SingleLights::Queue::none && lights_.has_room_for(state);
           state = single_->next()) {
        single_->give(state);
      }
      single_->settle();
      return lights_.end_round(GreenLights::ignore);
    }

    const auto states = static_cast<double>(iterate_.system().active_states());
    // Even the sum of such cash is small, which matters since the restarts make up for it.
    const double negligible = target * std::abs(ledger_.scale()) / states / 16;
    // Picking the single best state would cost a reduction per green light, so between ranks the
    // greedy schedules take all that come close to it.
    const double threshold = schedule_ == Schedule::theta
                                 ? std::min(now.cash / states, now.greatest_priority / 2)
                                 : now.greatest_priority / 8;
    Reach& reach = ledger_.reach();
    const auto sweep = [&](auto changed) {
      reach.for_each([&](Index i) {
        const bool green = schedule_ == Schedule::round_robin
                               ? std::abs(lights_.residual()[i]) > negligible
                               : lights_.residual()[i] != 0 && priority(i) >= threshold;
        if (green) lights_.give(i, changed);
      });
      return lights_.end_round(changed);
    };
    if (!reach.is_local()) return sweep(GreenLights::ignore);
    return sweep([&](Index state, double /*before*/) { reach.add(state); });
  }

  double priority(Index state) {
    return std::abs(lights_.residual()[state]) * ledger_.urgency(state, schedule_);
  }

  Survey survey() {
    const std::span weights = ledger_.weights();
    const std::span residual = lights_.residual();
    const bool with_priorities = !singly_ && schedule_ != Schedule::round_robin;
    double greatest = 0;
    double sum = 0;
    Survey own{};
    ledger_.reach().for_each([&](Index i) {
      const double size = std::abs(residual[i]);
      greatest = std::max(greatest, size);
      sum += size;
      own.cash += weights[i] * size;
      own.history += weights[i] * std::abs(ledger_.history(i));
      if (with_priorities) own.greatest_priority = std::max(own.greatest_priority, priority(i));
    });
    std::array maxima{greatest, own.greatest_priority};
    std::array sums{sum, own.cash, own.history};
    iterate_.system().communicator().max_each<double>(maxima);
    iterate_.system().communicator().sum_each<double>(sums);
    const double norm =
        std::isfinite(sums[0]) ? lights_.certificate().norm_of(maxima[0], sums[0]) : sums[0];
    return {norm / std::abs(ledger_.scale()), sums[1], sums[2], maxima[1]};
  }

  Ledger& ledger_;
  GreenLights& lights_;
  Schedule schedule_;
  bool singly_;
  Iterate& iterate_;
  std::optional<SingleLights> single_;
};

class RlglCorrector : public Corrector {
 public:
  RlglCorrector(const System& system, const SolverOptions& options)
      : flow_(cash_flow_of(system)),
        schedule_(options.schedule),
        singly_(system.communicator().size() == 1 && is_greedy(schedule_)),
        given_(given_stationary(system, options)) {}

  void improve(Iterate& iterate, double target) override {
    if (!iterate.affords(3)) return;
    if (!weights_) weights_ = stationary_weights(flow_, iterate, given_);
    if (run(iterate, target)) return;
    with_restarts_ = false;
    improve(iterate, target);
  }

  // Single lights can return to a hub after every few of its neighbours, which rounds cannot.
  bool fall_back() override {
    return std::exchange(with_restarts_, false) || std::exchange(singly_, false);
  }

 private:
  bool run(Iterate& iterate, double target) {
    const bool has_estimate = given_ && is_correction(iterate.system(), iterate.b());
    Ledger ledger(flow_, *weights_, with_restarts_, iterate,
                  has_estimate ? *given_ : std::span<const double>());
    return Rlgl(ledger, schedule_, singly_, iterate).run(target);
  }

  CashFlow flow_;
  Schedule schedule_;
  bool singly_;
  std::optional<std::span<const double>> given_;
  std::optional<Buffer<double>> weights_;
  bool with_restarts_ = true;
};

}  // namespace

std::unique_ptr<Corrector> make_rlgl_corrector(const System& system, const SolverOptions& options) {
  return std::make_unique<RlglCorrector>(system, options);
}

}  // namespace valuerank
