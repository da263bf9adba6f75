#include "evaluation/class_residual.hpp"

#include <cmath>

namespace valuerank {

// As over the chain, all terms are differences of values, which stay small where those are large.
ResidualSize residual_in_class(const ClassPart& part, std::span<const double> rewards,
                               std::size_t output, double discount) {
  const Block& block = part.block;
  const Moves& moves = block.moves;
  const std::span<const double> x = part.outputs[output];
  Buffer<double> per_jump(x.size());
  Buffer<double> rounding(x.size());
  System({moves.rows(), 1, Unknowns::values, {}}, moves.partition, moves.ghosts, moves.halo)
      .residual({}, x, per_jump, rounding);

  const long double c = discount;
  ResidualSize size;
  for (Index i = 0; i < block.owned(); ++i) {
    long double sum = 0;
    long double magnitude = 0;
    long double terms = 0;
    const auto add = [&](long double term) {
      sum += term;
      magnitude += std::abs(term);
      ++terms;
    };
    add(rewards.empty() ? 0 : rewards[i]);
    add((c - 1) * x[i]);
    add(static_cast<long double>(block.rates[i]) * per_jump[i]);
    part.for_each_exit(i, [&](double chance, Index k) {
      add(c * chance * (static_cast<long double>(part.beyond[output][k]) - x[i]));
    });
    // The chances and the rewards came with roundings of their own.
    const long double doubt =
        block.rates[i] * rounding[i] +
        magnitude * (4 * unit_roundoff + terms * std::numeric_limits<long double>::epsilon());
    size.add({static_cast<double>(std::abs(sum)),
              std::isnan(sum) ? HUGE_VAL : static_cast<double>(std::abs(sum) + doubt)});
  }
  return {block.communicator().sum(size.norm), block.communicator().max(size.largest)};
}

}  // namespace valuerank
