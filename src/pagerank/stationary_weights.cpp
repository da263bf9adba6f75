#include "pagerank/stationary_weights.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank {
namespace {

// Collective. A few steps of the chain, from the time spent in each state on one visit.
Buffer<double> rough_stationary(const CashFlow& flow, const Iterate& iterate) {
  constexpr int steps = 4;
  constexpr double laziness = 0.25;  // Without it a periodic class would never settle.

  const Halo& halo = iterate.system().halo();
  const Index states = flow.states();
  Buffer<double> weights(states);
  for (Index i = 0; i < states; ++i) weights[i] = flow.step(i);
  Buffer<double> inflows(states);
  Buffer<double> ghost_inflows(halo.ghost_count());
  for (int step = 0; step < steps && iterate.affords(2 * steps); ++step) {
    for (Index i = 0; i < states; ++i) inflows[i] = flow.inflow(i, weights);
    for (Index ghost = 0; ghost < halo.ghost_count(); ++ghost) {
      ghost_inflows[ghost] = flow.inflow(states + ghost, weights);
    }
    halo.reduce<double>(ghost_inflows, inflows, [](double& sum, double more) { sum += more; });
    for (Index i = 0; i < states; ++i) {
      weights[i] = laziness * weights[i] + (1 - laziness) * inflows[i] * flow.step(i);
    }
    iterate.count_pass();
  }
  return weights;
}

// Collective. To a mean of 1, with a floor, since no state may wait for ever for its green light.
Buffer<double> normalized(const System& system, Buffer<double> weights, double least) {
  const Equation& equation = system.equation();
  double total = 0;
  for (Index i = 0; i < system.owned(); ++i) total += equation.is_active(i) ? weights[i] : 0;
  const double mean =
      system.communicator().sum(total) / static_cast<double>(system.active_states());
  for (Index i = 0; i < system.owned(); ++i) {
    weights[i] = equation.is_active(i) ? std::max(weights[i] / mean, least) : 0;
  }
  return weights;
}

}  // namespace

std::optional<std::span<const double>> given_stationary(const System& system,
                                                        const SolverOptions& options) {
  if (!options.stationary || taken_aside(system)) return {};
  const std::span given = *options.stationary;
  if (system.communicator().any(std::ssize(given) != system.owned())) return {};
  double total = 0;
  for (Index i = 0; i < system.owned(); ++i) total += system.equation().is_active(i) ? given[i] : 0;
  total = system.communicator().sum(total);
  if (!(total > 1e-280 && std::isfinite(total))) return {};
  return given;
}

Buffer<double> stationary_weights(const CashFlow& flow, const Iterate& iterate,
                                  std::optional<std::span<const double>> given) {
  const System& system = iterate.system();
  if (!system.of_values()) return normalized(system, Buffer<double>(system.owned(), 1), 1);
  if (given) return normalized(system, {given->begin(), given->end()}, 1e-6);
  return normalized(system, rough_stationary(flow, iterate), 1e-3);
}

}  // namespace valuerank
