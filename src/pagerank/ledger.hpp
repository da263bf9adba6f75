#pragma once

#include <algorithm>
#include <cmath>

#include "pagerank/green_lights.hpp"
#include "pagerank/reach.hpp"

namespace valuerank {

/// RLGL's history and cash on the time-reversed chain with restarts, divided by the stationary
/// weights μ. With rewards r, lifted until they can serve as a restart distribution,
///
///     H = μ·h,   C = μ·R,   R = s·r + c·M·h - h,   and the answer is h/s - lift.
///
/// A green light spreads cash along the reversed edges, which is CashFlow's work, and over the
/// restart distribution, which changes only the scale s. The cash sums to zero where s is right.
class Ledger {
 public:
  /// Collective. Borrows x, which with the lift is the first history. Where x is a mere correction
  /// of a stationary distribution, that `estimate` stands in for the history in the schedules.
  Ledger(const CashFlow& flow, std::span<const double> weights, bool with_restarts,
         Iterate& iterate, std::span<const double> estimate = {});

  [[nodiscard]] GreenLights& lights() { return lights_; }
  [[nodiscard]] Reach& reach() { return reach_; }
  [[nodiscard]] std::span<const double> weights() const { return weights_; }
  /// False also where they were asked for, but the rewards give no restart distribution.
  [[nodiscard]] bool has_restarts() const { return mean_reward_ != 0; }
  /// r, or zeros without restarts.
  [[nodiscard]] std::span<const double> rewards() const { return rewards_; }
  /// Σ μ·r
  [[nodiscard]] double mean_reward() const { return mean_reward_; }
  [[nodiscard]] double scale() const { return scale_; }
  /// h
  [[nodiscard]] double history(Index state) {
    return lights_.x()[state] + lift_ + lights_.added()[state];
  }

  /// A state's priority per unit of |R|. GSD sees the history of the chain without its self-loops.
  [[nodiscard]] double urgency(Index state, Schedule schedule) {
    if (schedule != Schedule::gsd && schedule != Schedule::gsd_degree) return weights_[state];
    const double held = estimate_.empty() ? std::abs(history(state)) : estimate_[state];
    const Index degree = schedule == Schedule::gsd ? 1 : std::max<Index>(flow_.cost(state), 1);
    return std::sqrt(weights_[state] * flow_.step(state) /
                     (std::max(held, least_history_ * std::abs(scale_)) * degree));
  }

  /// The caller adds `change`·r to R.
  void add_to_scale(double change) {
    scale_ += change;
    scale_change_ += change;
  }
  /// Collective. Changes s so that the cash sums to zero, or goes some way there. Returns false,
  /// having done nothing, where the history has outgrown anything that it could be.
  bool spread_restarts();

  /// Turns a copy of the borrowed x, or x itself, into the present answer.
  void complete(std::span<double> x);

 private:
  void find_rewards(Iterate& iterate);
  void start_uniformly(Iterate& iterate);

  const CashFlow& flow_;
  const System& system_;
  std::span<const double> weights_;
  std::span<const double> estimate_;
  GreenLights lights_;
  Reach reach_;
  Buffer<double> rewards_;
  double mean_reward_ = 0;
  double lift_ = 0;
  double least_history_ = 0;  // For schedules that divide by the history, which may be zero.
  double scale_ = 1;
  double scale_change_ = 0;  // s - 1, with the digits that s loses.
};

}  // namespace valuerank
