#pragma once

#include <algorithm>
#include <cmath>

#include "pagerank/convergence.hpp"
#include "pagerank/iterate.hpp"
#include "pagerank/kept.hpp"
#include "valuerank/kernels/cash_flow.hpp"

namespace valuerank {

inline CashFlow cash_flow_of(const System& system) {
  return {system.equation(), system.halo().ghost_count(), relaxation(system)};
}

/// Green lights given in rounds. Within a round each rank works alone; at its end the ranks tell
/// each other what their states moved, and spread that too. What they add to x is kept apart, so
/// that x is rounded only once.
class GreenLights {
 public:
  /// Collective. Borrows x from the iterate.
  GreenLights(const CashFlow& flow, Iterate& iterate)
      : flow_(flow),
        iterate_(iterate),
        loan_(iterate.borrow()),
        added_(flow.states(), 0),
        moved_(iterate.system().halo().shared().empty() ? 0 : flow.states(), 0),
        ghosts_moved_(iterate.system().halo().ghost_count()) {}

  [[nodiscard]] const CashFlow& flow() const { return flow_; }
  /// As it was borrowed.
  [[nodiscard]] std::span<double> x() const { return loan_.x; }
  [[nodiscard]] std::span<double> added() { return added_; }
  [[nodiscard]] std::span<double> residual() { return loan_.residual; }
  [[nodiscard]] const Certificate& certificate() const { return loan_.certificate; }
  /// The entries that this rank has read in this round.
  [[nodiscard]] Count round_work() const { return round_work_; }

  /// The first half of a green light, as `CashFlow::take`.
  double take(Index state, double pending = 0) {
    const double delta = flow_.take(state, residual(), pending);
    added_[state] += delta;
    if (!moved_.empty()) moved_[state] += delta;
    return delta;
  }
  /// The second half. It calls `changed(state, old residual)` for each residual that it adds to.
  template <class Changed>
  void spread(Index source, double delta, Changed changed) {
    flow_.spread(source, delta, residual(), changed);
    round_work_ += flow_.cost(source);
  }
  template <class Changed>
  void give(Index state, Changed changed) {
    spread(state, take(state), changed);
  }

  /// Collective. Returns whether any rank has done anything.
  template <class Changed>
  bool end_round(Changed changed) {
    const Halo& halo = iterate_.system().halo();
    halo.update<double>(moved_, ghosts_moved_);
    for (const Index state : halo.shared()) moved_[state] = 0;
    for (Index ghost = 0; ghost < halo.ghost_count(); ++ghost) {
      if (ghosts_moved_[ghost] != 0) spread(flow_.states() + ghost, ghosts_moved_[ghost], changed);
    }
    earlier_work_ += round_work_;
    const Count work = halo.communicator().sum(std::exchange(round_work_, 0));
    iterate_.meter().add(work);
    return work > 0;
  }

  /// Whether the work limit leaves room for a round in which every state has a green light.
  [[nodiscard]] bool affords_round() const {
    const System& system = iterate_.system();
    return iterate_.meter().allows(2 * system.active_entries() + system.active_states());
  }

  /// Whether one more green light fits in a round of those given one at a time. Such rounds grow
  /// to a quarter of a pass, so that a local answer is noticed early.
  [[nodiscard]] bool has_room_for(Index state) const {
    const Count pass = flow_.total_cost();
    const Count room = std::max(std::min(earlier_work_, pass / 4), std::min<Count>(pass, 1024));
    return round_work_ == 0 || round_work_ + flow_.cost(state) <= room;
  }

  /// The target, or else the norm down to which the residual kept here follows the true one.
  [[nodiscard]] double reachable(double target) const {
    const Certificate& start = certificate();
    // Where no mass is lost, neither is what rounding has added to the residual's sum.
    const double lasting = conserves_mass(iterate_.system()) ? std::abs(start.summary.sum) : 0;
    return std::max({0.9 * target, 1e-12 * start.norm, 2 * lasting});
  }

  struct Size {
    double greatest, norm;
  };
  /// Collective. Of the residual.
  [[nodiscard, gnu::noinline]] Size measure() const {
    double greatest = 0;
    double sum = 0;
    for (const double entry : loan_.residual) {
      greatest = std::max(greatest, std::abs(entry));
      sum += std::abs(entry);
    }
    const Communicator& communicator = iterate_.system().communicator();
    greatest = communicator.max(greatest);
    return {greatest, certificate().in_l1 ? communicator.sum(sum) : greatest};
  }

  void add_to(std::span<double> values) const {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += added_[i];
  }
  /// Collective.
  void trace() const {
    iterate_.trace([this](std::span<double> values) { add_to(values); });
  }

  static constexpr auto ignore = [](Index /*state*/, double /*old_residual*/) {};

 private:
  const CashFlow& flow_;
  Iterate& iterate_;
  Iterate::Loan loan_;
  Buffer<double> added_;
  Buffer<double> moved_;
  Buffer<double> ghosts_moved_;
  Count round_work_ = 0;
  Count earlier_work_ = 0;
  Unfinished unfinished_{iterate_.meter().checkpoint(), loan_.x,
                         [this](std::span<double> values) { add_to(values); }};
};

}  // namespace valuerank
