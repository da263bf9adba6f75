#pragma once

#include <cmath>

#include "pagerank/iterate.hpp"
#include "valuerank/kernels/cash_flow.hpp"

namespace valuerank {

/// Green lights given in rounds. Within a round each rank works alone; at its end the ranks tell
/// each other what their states moved, and spread that too.
class GreenLights {
 public:
  /// Borrows x from the iterate.
  GreenLights(const CashFlow& flow, Iterate& iterate)
      : flow_(flow),
        iterate_(iterate),
        loan_(iterate.borrow()),
        moved_(iterate.system().halo().shared().empty() ? 0 : flow.states(), 0),
        ghosts_moved_(iterate.system().halo().ghost_count()) {}

  [[nodiscard]] std::span<double> x() const { return loan_.x; }
  [[nodiscard]] std::span<double> residual() { return loan_.residual; }
  [[nodiscard]] const Certificate& certificate() const { return loan_.certificate; }
  /// The entries that this rank has read in this round.
  [[nodiscard]] Count round_work() const { return round_work_; }

  /// Calls `changed(state, old residual)` for each residual that it adds to.
  template <class Changed>
  void give(Index state, Changed changed) {
    const double delta = flow_.take(state, residual());
    loan_.x[state] += delta;
    if (!moved_.empty()) moved_[state] += delta;
    flow_.spread(state, delta, residual(), changed);
    round_work_ += std::max<Index>(flow_.degree(state), 1);
  }

  /// Collective.
  template <class Changed>
  void end_round(Changed changed) {
    const Halo& halo = iterate_.system().halo();
    halo.update<double>(moved_, ghosts_moved_);
    for (const Index state : halo.shared()) moved_[state] = 0;
    for (Index ghost = 0; ghost < halo.ghost_count(); ++ghost) {
      if (ghosts_moved_[ghost] == 0) continue;
      flow_.spread(flow_.states() + ghost, ghosts_moved_[ghost], residual(), changed);
      round_work_ += flow_.degree(flow_.states() + ghost);
    }
    iterate_.meter().add(halo.communicator().sum(std::exchange(round_work_, 0)));
    iterate_.trace();
  }

  /// Whether the work limit leaves room for a round in which every state has a green light.
  [[nodiscard]] bool affords_round() const {
    const System& system = iterate_.system();
    return iterate_.meter().allows(2 * system.active_entries() + system.active_states());
  }

  static void ignore(Index /*state*/, double /*old_residual*/) {}

 private:
  const CashFlow& flow_;
  Iterate& iterate_;
  Iterate::Loan loan_;
  Buffer<double> moved_;
  Buffer<double> ghosts_moved_;
  Count round_work_ = 0;
};

/// How far a residual kept up to date with single-precision weights still follows the true one.
inline constexpr double cash_flow_reach = 1e-6;

}  // namespace valuerank
