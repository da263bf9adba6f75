#include <algorithm>
#include <array>

#include "generators/family.hpp"

namespace valuerank::generators {
namespace {

constexpr Index order_sizes = 20;
constexpr Index customers = 24;
constexpr long double chance_to_buy = 0.4L;

constexpr double per_sale = 5;
constexpr double per_lost_sale = -2;
constexpr double per_unit_ordered = -2;
constexpr double per_order = -3;
constexpr double per_unit_held = -0.01;

std::array<double, customers + 1> binomial_demand() {
  std::array<long double, customers + 1> chance{1};
  for (Index seen = 1; seen <= customers; ++seen) {
    for (Index k = seen; k > 0; --k) chance[k] += chance_to_buy * (chance[k - 1] - chance[k]);
    chance[0] *= 1 - chance_to_buy;
  }
  std::array<double, customers + 1> rounded{};
  std::ranges::copy(chance, rounded.begin());
  return rounded;
}

ModelSize size(const Settings& settings) {
  return ModelSize::uniform(settings.at("n"), order_sizes, customers + 1, 0);
}

// The state is the stock, on which the holding cost is paid. The order arrives before the
// customers do, and what does not fit is paid for and lost.
Model build(const Communicator& communicator, const Settings& settings) {
  const Partition partition = share_states(communicator, size(settings));
  const std::array chance = binomial_demand();
  const auto fill_row = [&](Index stock, Index order, SparseRows& rows) {
    const Index on_offer = stock + std::min(order, partition.states() - 1 - stock);
    double reward = per_unit_held * stock + per_unit_ordered * order + (order > 0 ? per_order : 0);
    for (Index demand = customers; demand >= 0; --demand) {
      const Index sold = std::min(demand, on_offer);
      rows.add(on_offer - sold, chance[demand]);
      reward += chance[demand] * (per_sale * sold + per_lost_sale * (demand - sold));
    }
    return reward;
  };
  return make_mdp(partition, order_sizes, customers + 1, fill_row);
}

}  // namespace

Family inventory_family() {
  return {"inventory",
          "a stock below n; orders of 0 to 19; demand Binomial(24, 0.4); the reward is the profit",
          {},
          size,
          build};
}

}  // namespace valuerank::generators
