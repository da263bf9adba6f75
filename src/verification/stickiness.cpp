#include "verification/findings.hpp"

namespace valuerank {

// The optimal values and those of the policy are both between v + min R/(1 - γ), with the policy's
// residual R, and v + max R/(1 - γ), with that of the best stickiness.
Verdict verify_stickiness(const StickyWalk& walk, double discount, std::span<const double> values,
                          std::span<const double> stickiness, double tolerance) {
  const Graph& graph = walk.transitions;
  const Buffer<double> v = with_ghosts(graph, Buffer<double>(values.begin(), values.end()));
  const Wide kappa = walk.kappa;
  Wide residual = 0;
  const Wide worst = largest(graph, [&](Index i) {
    const Wide chosen = stickiness[i];
    if (!(chosen >= 0 && chosen < 1)) return wide_infinity;
    Quad drops = 0;
    Index degree = 0;
    for_each_move(graph, i, [&](Index slot, double /*weight*/) {
      drops += Quad{v[i]} - v[slot];
      ++degree;
    });
    const auto drop = static_cast<Wide>(discount * drops / std::max<Index>(degree, 1));
    const Wide fading = (1 - Wide{discount}) * v[i];
    const auto surplus = [&](Wide jump) {
      return walk.beta[i] - kappa * (1 - jump) / jump - jump * drop - fading;
    };
    const Wide best = surplus(drop > kappa ? std::sqrt(kappa / drop) : 1);
    residual += std::abs(best);
    const Wide rounding =
        16 * wide_epsilon * (std::abs(walk.beta[i]) + kappa + std::abs(drop) + std::abs(fading));
    return std::max(best, -surplus(1 - chosen)) + rounding;
  });
  const Wide bound = worst / (1 - Wide{discount}) * (1 + 1e-9L);
  const Wide size = largest(graph, [&](Index i) { return std::abs(values[i]); });
  return {static_cast<double>(graph.communicator().sum(residual)), static_cast<double>(bound),
          bound <= tolerance * (size - bound), 1};
}

}  // namespace valuerank
