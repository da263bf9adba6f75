#include "reversal/doob_transform.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "valuerank/base/random.hpp"

namespace valuerank {

DoobTransformer::DoobTransformer(const Block& block)
    : block_(block),
      inflows_(block.moves.transposed()),
      outflows_(block.owned()),
      losses_(block.owned()) {
  const auto exit = [&](Index i) {
    return static_cast<long double>(block.rates[i]) * block.exits[i];
  };
  const auto kept = [&](Index i) { return block.stays[i] + outflows_[i]; };
  std::array<long double, 2> greatest{-1, 0};
  for (Index i = 0; i < block.owned(); ++i) {
    outflows_[i] = block.moves.row_sum(i) * block.rates[i];
    greatest = {std::max(greatest[0], -exit(i)), std::max(greatest[1], kept(i))};
  }
  block.communicator().max_each<long double>(greatest);
  const bool mostly_exits = greatest[1] < 0.5;
  for (Index i = 0; i < block.owned(); ++i) {
    scale_ =
        std::max(scale_, static_cast<double>(mostly_exits ? greatest[1] : outflows_[i] + exit(i)));
    const long double loss = mostly_exits ? greatest[1] - kept(i) : exit(i) + greatest[0];
    losses_[i] = static_cast<double>(loss);
    outflows_[i] += loss;
  }
  scale_ = block.communicator().max(scale_);
  offset_ = static_cast<double>(mostly_exits ? greatest[1] : -greatest[0]);
}

void DoobTransformer::jitter() {
  for (Index i = 0; i < block_.owned(); ++i) {
    KeyedRandom random(0, 0, std::bit_cast<std::uint64_t>(losses_[i]));
    outflows_[i] += (random.uniform() - 0.5) * unit_roundoff * (offset_ + losses_[i]);
  }
}

ReversedDoob DoobTransformer::reversed(std::span<const Extended> guess,
                                       std::optional<std::span<const long double>> known) const {
  Buffer<ExtendedSum> flows(guess.size());
  for (Index i = 0; i < block_.owned(); ++i)
    flows[i] = ExtendedSum(guess[i]) * ExtendedSum(block_.rates[i]);
  flows = inflows_.at_places<ExtendedSum>(flows);

  Moves moves = inflows_;
  Buffer<long double> deficits = outflows_;
  std::array<long double, 2> greatest{};
  greatest.fill(-std::numeric_limits<long double>::infinity());
  for (Index j = 0; j < block_.owned(); ++j) {
    moves.prefetch(j, flows);
    const ExtendedSum inverse = ExtendedSum(1) / ExtendedSum(guess[j]);
    moves.change_each(j, [&](Index place, double& weight) {
      const long double chance = (flows[place] * inverse).rounded<long double>() * weight;
      deficits[j] -= chance;
      weight = static_cast<double>(std::clamp(chance, 1e-305L, 1e290L));
    });
    if (known) deficits[j] = (*known)[j];
    greatest = {std::max(greatest[0], -deficits[j]), std::max(greatest[1], deficits[j])};
  }
  release(flows);
  block_.communicator().max_each<long double>(greatest);

  const long double spread = std::min(greatest[0] + greatest[1], 1e290L);
  Buffer<double> exits(block_.owned());
  for (Index j = 0; j < block_.owned(); ++j) {
    exits[j] = static_cast<double>(std::min(deficits[j] + greatest[0], spread));
  }
  return {{std::move(moves), std::move(exits), Buffer<double>(block_.owned(), 0)},
          static_cast<double>(-greatest[0]),
          static_cast<double>(spread)};
}

}  // namespace valuerank
