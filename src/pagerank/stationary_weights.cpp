#include "pagerank/stationary_weights.hpp"

#include <algorithm>

namespace valuerank {

Buffer<float> stationary_weights(const CashFlow& flow, const Iterate& iterate) {
  constexpr int steps = 4;
  constexpr float laziness = 0.25F;  // Without it a periodic class would never settle.
  constexpr float least = 1e-3F;     // No state may wait for ever for its green light.

  const System& system = iterate.system();
  const Index states = flow.states();
  Buffer<float> weights(states);
  for (Index i = 0; i < states; ++i) {
    const float time_spent = flow.inverse_pivot(i);
    weights[i] = system.of_values() || time_spent == 0 ? time_spent : 1;
  }
  if (!system.of_values()) return weights;

  Buffer<float> inflows(states);
  Buffer<float> ghost_inflows(system.halo().ghost_count());
  for (int step = 0; step < steps && iterate.affords(2 * steps); ++step) {
    for (Index i = 0; i < states; ++i) inflows[i] = flow.inflow(i, weights);
    for (Index ghost = 0; ghost < std::ssize(ghost_inflows); ++ghost) {
      ghost_inflows[ghost] = flow.inflow(states + ghost, weights);
    }
    system.halo().reduce<float>(ghost_inflows, inflows,
                                [](float& sum, float more) { sum += more; });
    for (Index i = 0; i < states; ++i) {
      weights[i] = laziness * weights[i] + (1 - laziness) * inflows[i] * flow.inverse_pivot(i);
    }
    iterate.count_pass();
  }

  double total = 0;
  for (const float weight : weights) total += weight;
  const double mean =
      system.communicator().sum(total) / static_cast<double>(system.active_states());
  for (float& weight : weights) {
    if (weight > 0) weight = std::max(static_cast<float>(weight / mean), least);
  }
  return weights;
}

}  // namespace valuerank
