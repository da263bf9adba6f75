#include "reversal/perron_sweeps.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "pagerank/kept.hpp"

namespace valuerank {
namespace {

// Collective. The chance of an exit per step, under these flows.
double loss_of(const Block& block, std::span<const double> y) {
  std::array<long double, 2> sums{};
  for (Index j = 0; j < block.owned(); ++j) {
    sums[0] += y[j] / block.rates[j];
    sums[1] += y[j] * block.exits[j];
  }
  block.communicator().sum_each<long double>(sums);
  return static_cast<double>(sums[1] / sums[0]);
}

}  // namespace

// In the flows y = ν·rate, the eigenvector has y = y·J·rate/(rate - loss).
std::optional<SweptGuess> sweep_perron(const Block& block, const Moves& inflows, double tolerance,
                                       WorkMeter& meter) {
  constexpr int patience = 30;  // Sweeps without the greatest change halving.
  const Communicator& communicator = block.communicator();
  const Index owned = block.owned();
  const Count entries = inflows.entries();
  const SplitRows rows = inflows.rows();
  Buffer<double> y(owned + inflows.ghosts.size(), 1);
  const Kept kept(meter.checkpoint(), "swept_flows", std::span(y).first(owned));
  double loss = 0;
  if (kept.restored()) {
    inflows.halo.update<double>(y, std::span(y).subspan(owned));
    loss = loss_of(block, y);
  }
  double least_change = 1;
  bool settled = false;
  for (int idle = 0; idle < patience && !settled && meter.allows(16 * entries);) {
    std::array<long double, 2> sums{};
    std::array<double, 3> greatest{0, 0, -1};
    auto& [change, heaviest, negated_lightest] = greatest;
    for (Index j = 0; j < owned; ++j) {
      const auto in = row_product<double>(rows.local, j, y.data()) +
                      row_product<double>(rows.remote, j, y.data() + owned);
      const double rate = block.rates[j];
      const double weight = in / std::max(rate - loss, rate / 16);
      const double flow = weight * rate;
      change = std::max(change, std::abs(std::exchange(y[j], flow) / flow - 1));
      heaviest = std::max(heaviest, flow);
      negated_lightest = std::max(negated_lightest, -flow);
      sums[0] += weight;
      sums[1] += flow * block.exits[j];
    }
    meter.add(entries);
    inflows.halo.update<double>(y, std::span(y).subspan(owned));
    communicator.sum_each<long double>(sums);
    communicator.max_each<double>(greatest);
    if (!(sums[0] < 1e200 && -negated_lightest > 1e-200)) return {};
    loss = static_cast<double>(sums[1] / sums[0]);
    // The proof multiplies the change by the wait for a heavy state.
    settled = change <= std::max(tolerance / 64 * heaviest / static_cast<double>(sums[0]),
                                 16 * unit_roundoff);
    idle = change < least_change / 2 ? 0 : idle + 1;
    if (idle == 0) least_change = change;
  }
  kept.settle();
  y.resize(owned);
  for (Index j = 0; j < owned; ++j) y[j] /= block.rates[j];
  return SweptGuess{std::move(y), settled};
}

}  // namespace valuerank
