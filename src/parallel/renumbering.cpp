#include "valuerank/parallel/renumbering.hpp"

#include <numeric>

#include "valuerank/parallel/look_up.hpp"

namespace valuerank {

Renumbering::Renumbering(const Partition& original, Buffer<int> ranks)
    : original_(original), partition_(original), moves_states_(true), ranks_(std::move(ranks)) {
  const Communicator& communicator = original.communicator();
  const Count arriving = communicator.incoming_offsets(cuts(one_each)).back();
  partition_ = Partition::from_owned(communicator, static_cast<Index>(arriving));
}

std::vector<Count> Renumbering::cuts(const Starts& start) const {
  std::vector<Count> offsets(original_.communicator().size() + 1, 0);
  for (Index i = 0; i < original_.owned(); ++i) offsets[ranks_[i] + 1] += start(i + 1) - start(i);
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

Renumbering Renumbering::subset(std::span<const Index> states) const {
  const Partition chosen =
      Partition::from_owned(original_.communicator(), static_cast<Index>(states.size()));
  if (!moves_states_) return Renumbering(chosen);
  Buffer<int> ranks(states.size());
  std::ranges::transform(states, ranks.begin(), [&](Index state) { return ranks_[state]; });
  return {chosen, std::move(ranks)};
}

void Renumbering::translate(std::span<Index> states) const {
  if (!moves_states_) return;
  Buffer<Index> numbers(partition_.owned());
  std::iota(numbers.begin(), numbers.end(), partition_.first());
  numbers = undo(std::move(numbers));
  look_up(
      original_, states, [&](Index state) { return numbers[state]; },
      [&](std::size_t k, Index number) { states[k] = number; });
}

}  // namespace valuerank
