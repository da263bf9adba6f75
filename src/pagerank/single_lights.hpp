#pragma once

#include "pagerank/ledger.hpp"
#include "valuerank/kernels/residual_queue.hpp"

namespace valuerank {

/// RLGL's greedy schedules as they are defined, for one rank: a green light at a time, to the state
/// with the greatest priority, and its restarts spread before the next is chosen.
class SingleLights {
 public:
  using Queue = ResidualQueue<true>;

  SingleLights(Ledger& ledger, Schedule schedule, bool with_restarts)
      : ledger_(ledger),
        lights_(ledger.lights()),
        schedule_(schedule),
        with_restarts_(with_restarts),
        urgencies_(lights_.flow().states()),
        restarts_(lights_.flow().states(), 0),
        queue_(lights_.residual(), urgencies_, ledger.rewards()) {
    ledger.reach().add_all();
    const CashFlow& flow = lights_.flow();
    const std::span weights = ledger.weights();
    for (Index i = 0; i < flow.states(); ++i) {
      urgencies_[i] = ledger.urgency(i, schedule);
      if (!with_restarts || weights[i] == 0) continue;
      // The cash that does not arrive along an edge restarts. With exact weights that is
      // (1 - c·λ)·μ per unit of δ, and with rough ones this still keeps the cash's sum.
      restarts_[i] = (weights[i] / flow.step(i) - flow.inflow(i, weights)) / ledger.mean_reward();
    }
  }

  /// The state whose turn it is, or `Queue::none` where there is no cash.
  Index next() { return queue_.top(); }

  /// To the state that `next` gave.
  void give(Index state) {
    const double delta = lights_.take(state, queue_.pending() * ledger_.rewards()[state]);
    const double restarted = delta * restarts_[state];
    ledger_.add_to_scale(restarted);
    queue_.add_pending(restarted);
    urgencies_[state] = ledger_.urgency(state, schedule_);
    queue_.note_served(state);
    lights_.flow().prefetch(queue_.likely_top());
    lights_.spread(state, delta,
                   [this](Index other, double before) { queue_.note(other, before); });
  }

  /// Brings the ledger's residual up to date, and lets its restarts be spread before `next`.
  void settle() {
    if (with_restarts_) queue_.settle();
  }

 private:
  Ledger& ledger_;
  GreenLights& lights_;
  Schedule schedule_;
  bool with_restarts_;
  Buffer<double> urgencies_;
  Buffer<double> restarts_;  // What a unit of δ adds to the scale.
  Queue queue_;
};

}  // namespace valuerank
