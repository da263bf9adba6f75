#include "pagerank/ledger.hpp"

#include <array>

namespace valuerank {

Ledger::Ledger(const CashFlow& flow, std::span<const double> weights, bool with_restarts,
               Iterate& iterate, std::span<const double> estimate)
    : flow_(flow),
      system_(iterate.system()),
      weights_(weights),
      estimate_(estimate),
      lights_(flow, iterate),
      reach_(flow.states()),
      rewards_(flow.states(), 0) {
  std::array<double, 3> greatest{};
  for (const double reward : iterate.b()) {
    greatest = {std::max(greatest[0], -reward), std::max(greatest[1], std::abs(reward)), 0};
  }
  for (const double mass : estimate) greatest[2] = std::max(greatest[2], mass);
  system_.communicator().max_each<double>(greatest);
  const auto [deficit, largest_reward, largest_estimate] = greatest;
  // Without a discount a constant would lift only the rewards of states with exits.
  if (system_.of_values() && system_.factor() < 1) lift_ = deficit / (1 - system_.factor());
  const double largest_mass =
      std::max(largest_estimate, lights_.certificate().summary.greatest_magnitude);
  least_history_ = 1e-290 + (conserves_mass(system_) ? 1e-6 * largest_mass : 1e-3 * largest_reward);

  if (with_restarts && !conserves_mass(system_)) find_rewards(iterate);
  for (Index i = 0; i < flow.states(); ++i) {
    if (history(i) != 0 || lights_.residual()[i] != 0 || rewards_[i] != 0) reach_.add(i);
  }
}

void Ledger::find_rewards(Iterate& iterate) {
  // They are the residual where the history is zero, which includes the classes downstream.
  const Equation& equation = system_.equation();
  const double c = system_.factor();
  if (system_.whole()) {
    for (Index i = 0; i < flow_.states(); ++i) {
      rewards_[i] = iterate.b()[i] + lift_ * (1 - c + c * equation.exit(i));
    }
  } else {
    Buffer<double> origin(iterate.x().begin(), iterate.x().end());
    for (Index i = 0; i < flow_.states(); ++i) {
      if (equation.is_active(i)) origin[i] = -lift_;
    }
    system_.residual(iterate.b(), origin, rewards_);
    iterate.count_pass();
  }

  std::array<double, 3> sums{};
  for (Index i = 0; i < flow_.states(); ++i) {
    const double restart = weights_[i] * rewards_[i];
    sums = {sums[0] + restart, sums[1] + std::abs(restart), sums[2] + (restart != 0 ? 1 : 0)};
  }
  system_.communicator().sum_each<double>(sums);
  const auto [sum, absolute_sum, rewarded] = sums;
  // Rewards that are all negative serve as well, but not those that cancel.
  if (2 * std::abs(sum) < absolute_sum) {
    std::ranges::fill(rewards_, 0);
    return;
  }
  mean_reward_ = sum;
  const bool from_nothing = lights_.certificate().summary.greatest_magnitude == 0;
  const bool dense = 2 * rewarded >= static_cast<double>(system_.active_states());
  if (from_nothing && dense) start_uniformly(iterate);
}

// The constant history whose cash sums to zero. Few rewards would lose their locality by it.
void Ledger::start_uniformly(Iterate& iterate) {
  // What a constant of 1 adds to the residual.
  const Equation& equation = system_.equation();
  const double c = system_.factor();
  Buffer<double> effects(flow_.states());
  if (system_.whole() && system_.of_values()) {
    for (Index i = 0; i < flow_.states(); ++i) effects[i] = -(1 - c + c * equation.exit(i));
  } else {
    Buffer<double> ones(flow_.states());
    for (Index i = 0; i < flow_.states(); ++i) ones[i] = equation.is_active(i) ? 1 : 0;
    system_.residual({}, ones, effects);
    iterate.count_pass();
  }

  double own_effect = 0;
  for (Index i = 0; i < flow_.states(); ++i) own_effect += weights_[i] * effects[i];
  const double value = -mean_reward_ / system_.communicator().sum(own_effect) - lift_;
  if (!std::isfinite(value)) return;
  for (Index i = 0; i < flow_.states(); ++i) {
    if (equation.is_active(i)) lights_.added()[i] = value;
    lights_.residual()[i] += value * effects[i];
  }
}

bool Ledger::spread_restarts() {
  const std::span residual = lights_.residual();
  double own_cash = 0;
  double own_history = 0;
  reach_.for_each([&](Index i) {
    own_cash += weights_[i] * residual[i];
    own_history += weights_[i] * history(i);
  });
  std::array sums{own_cash, own_history};
  system_.communicator().sum_each<double>(sums);
  // Both in units of the restart distribution.
  const double cash = sums[0] / mean_reward_ / scale_;
  const double held = sums[1] / mean_reward_ / scale_;
  if (!(std::abs(held) * system_.leak() <= 1e4)) return false;

  // The history has absorbed 1 - cash. While that is little, rough weights can get even its sign
  // wrong, so the answer grows by bounded steps.
  double growth = cash < 1 ? std::clamp(cash / (1 - cash), -0.75, 3.0) : 3;
  // Negative cash can overdraw the whole history. Only its proportions matter, so turn it over.
  if (held < 0) growth = -2;
  const double change = -scale_ * growth / (1 + growth);
  reach_.for_each([&](Index i) { residual[i] += change * rewards_[i]; });
  add_to_scale(change);
  return true;
}

void Ledger::complete(std::span<double> x) {
  for (Index i = 0; i < flow_.states(); ++i) {
    if (weights_[i] != 0) x[i] += (lights_.added()[i] - scale_change_ * (x[i] + lift_)) / scale_;
  }
}

}  // namespace valuerank
