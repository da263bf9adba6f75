#include <algorithm>
#include <array>
#include <cmath>

#include "pagerank/corrector.hpp"
#include "pagerank/green_lights.hpp"
#include "pagerank/stationary_weights.hpp"

namespace valuerank {
namespace {

// The rewards, lifted until they can serve as a restart distribution.
struct Restarts {
  // Collective.
  Restarts(const Iterate& iterate, bool with_restarts) : wanted(with_restarts) {
    const System& system = iterate.system();
    double least = 0;
    double largest = 0;
    for (const double reward : iterate.b()) {
      least = std::min(least, reward);
      largest = std::max(largest, std::abs(reward));
    }
    if (system.of_values()) lift = -system.communicator().min(least) / (1 - system.factor());
    least_history = 1e-3 * system.communicator().max(largest) + underflow;
    if (!wanted) return;

    // They are the residual where the history is zero, which includes the classes downstream.
    Buffer<double> origin(iterate.x().begin(), iterate.x().end());
    for (Index i = 0; i < system.owned(); ++i) {
      if (system.equation().is_active(i)) origin[i] = -lift;
    }
    rewards.resize(origin.size());
    system.residual(iterate.b(), origin, rewards);
    iterate.count_pass();
  }

  bool wanted;
  double lift = 0;           // Added to all values, it leaves no reward negative.
  double least_history = 0;  // For schedules that divide by the history, which starts at zero.
  Buffer<double> rewards;
};

// Red-Light-Green-Light (Avrachenkov, Brown and Litvak) on the time-reversed chain with restarts.
//
// With stationary weights μ, the history is μ·(x + lift) and the cash is μ·R. A green light spreads
// cash along the reversed edges, which is CashFlow's work, and over the restart distribution. The
// second part has rank one, so it is done once a round: it rescales the history until the cash sums
// to zero.
class Rlgl {
 public:
  Rlgl(const CashFlow& flow, std::span<const float> weights, Schedule schedule, bool with_restarts,
       Iterate& iterate)
      : flow_(flow),
        weights_(weights),
        schedule_(schedule),
        iterate_(iterate),
        restarts_(iterate, with_restarts),
        lights_(flow, iterate) {}

  // Returns whether restarts are still to be trusted.
  bool run(double target) {
    const bool with_restarts = restarts_.wanted;
    const System& system = iterate_.system();
    Guard guard(system);
    while (lights_.affords_round()) {
      if (with_restarts && !spread_restarts()) return false;
      const Survey now = survey();
      iterate_.report(now.norm);
      if (now.norm <= target || !std::isfinite(now.cash)) break;
      if (with_restarts && !guard.accepts(now.cash / now.history, iterate_.meter().entries()))
        return false;
      const double threshold = threshold_for(now);
      for (Index i = 0; i < flow_.states(); ++i) {
        if (lights_.residual()[i] != 0 && priority(i) >= threshold) {
          lights_.give(i, GreenLights::ignore);
        }
      }
      lights_.end_round(GreenLights::ignore);
    }
    return with_restarts;
  }

 private:
  // With rough weights the restarts can slow the iteration or make it diverge. They are kept only
  // while the cash, relative to the history, shrinks about as fast as plain iteration is bound to.
  class Guard {
   public:
    explicit Guard(const System& system)
        : window_(passes * system.active_entries()),
          required_(std::pow(system.factor(), passes / 2)) {}

    bool accepts(double cash, Count work) {
      least_ = std::min(least_, cash);
      if (!(cash <= 100 * least_)) return false;
      if (work < window_end_) return true;
      window_end_ = work + window_;
      return cash <= required_ * std::exchange(at_window_start_, cash);
    }

   private:
    static constexpr int passes = 20;
    Count window_;
    double required_;
    Count window_end_ = 0;
    double least_ = std::numeric_limits<double>::infinity();
    double at_window_start_ = std::numeric_limits<double>::infinity();
  };

  struct Survey {
    double norm, cash, history, greatest_priority;
  };

  // Returns false, having done nothing, where the history has outgrown anything that it could be.
  bool spread_restarts() {
    const std::span x = lights_.x();
    const std::span residual = lights_.residual();
    std::array<double, 3> sums{};
    for (Index i = 0; i < flow_.states(); ++i) {
      sums[0] += weights_[i] * residual[i];
      sums[1] += weights_[i] * restarts_.rewards[i];
      sums[2] += weights_[i] * (x[i] + restarts_.lift);
    }
    iterate_.system().communicator().sum_each<double>(sums);
    const auto [cash, restart, history] = sums;
    if (!(std::abs(history) * (1 - iterate_.system().factor()) <= 1e4 * restart)) return false;

    // The history has absorbed this much of the restart distribution. While that is little, rough
    // weights can get even its sign wrong, so the scale changes by bounded steps.
    const double absorbed = restart - cash;
    double growth = absorbed > 0 ? std::clamp(cash / absorbed, -0.75, 3.0) : 3;
    // Negative cash can overdraw the whole history. Only its proportions matter, so turn it over.
    if (history < 0) growth = -2;
    for (Index i = 0; i < flow_.states(); ++i) {
      if (weights_[i] == 0) continue;
      x[i] += growth * (x[i] + restarts_.lift);
      residual[i] -= growth * (restarts_.rewards[i] - residual[i]);
    }
    return true;
  }

  double priority(Index state) {
    const double cash = weights_[state] * std::abs(lights_.residual()[state]);
    if (cash == 0 || (schedule_ != Schedule::gsd && schedule_ != Schedule::gsd_degree)) return cash;
    const double history =
        weights_[state] * std::max(lights_.x()[state] + restarts_.lift, restarts_.least_history);
    const Index degree = schedule_ == Schedule::gsd ? 1 : flow_.degree(state) + 1;
    return cash / std::sqrt(history * degree);
  }

  Survey survey() {
    std::array<double, 2> greatest{};
    std::array<double, 3> sums{};
    for (Index i = 0; i < flow_.states(); ++i) {
      const double size = std::abs(lights_.residual()[i]);
      greatest = {std::max(greatest[0], size), std::max(greatest[1], priority(i))};
      sums = {sums[0] + size, sums[1] + weights_[i] * size,
              sums[2] + weights_[i] * std::abs(lights_.x()[i] + restarts_.lift)};
    }
    iterate_.system().communicator().max_each<double>(greatest);
    iterate_.system().communicator().sum_each<double>(sums);
    return {lights_.certificate().norm_of(greatest[0], sums[0]), sums[1], sums[2], greatest[1]};
  }

  // Picking the single best state would cost a reduction per green light, so the greedy schedules
  // take all that come close to it.
  [[nodiscard]] double threshold_for(const Survey& now) const {
    if (schedule_ == Schedule::round_robin) return 0;
    if (schedule_ != Schedule::theta) return now.greatest_priority / 8;
    const double mean = now.cash / static_cast<double>(iterate_.system().active_states());
    return std::min(mean, now.greatest_priority / 2);
  }

  const CashFlow& flow_;
  std::span<const float> weights_;
  Schedule schedule_;
  Iterate& iterate_;
  Restarts restarts_;
  GreenLights lights_;
};

class RlglCorrector : public Corrector {
 public:
  RlglCorrector(const System& system, Schedule schedule)
      : flow_(system.equation(), system.halo().ghost_count()), schedule_(schedule) {}

  void improve(Iterate& iterate, double target) override {
    if (!iterate.affords(3)) return;
    if (!weights_) weights_ = stationary_weights(flow_, iterate);
    const double reachable = std::max(0.9 * target, cash_flow_reach * iterate.certificate().norm);
    const bool tried_restarts = with_restarts_;
    with_restarts_ = Rlgl(flow_, *weights_, schedule_, with_restarts_, iterate).run(reachable);
    if (tried_restarts && !with_restarts_) improve(iterate, target);
  }

  bool fall_back() override { return std::exchange(with_restarts_, false); }

 private:
  CashFlow flow_;
  Schedule schedule_;
  std::optional<Buffer<float>> weights_;
  bool with_restarts_ = true;
};

}  // namespace

std::unique_ptr<Corrector> make_rlgl_corrector(const System& system, const SolverOptions& options) {
  return std::make_unique<RlglCorrector>(system, options.schedule);
}

}  // namespace valuerank
