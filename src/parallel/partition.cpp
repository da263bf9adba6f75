#include "valuerank/parallel/partition.hpp"

#include <numeric>

namespace valuerank {

Partition Partition::even(Communicator communicator, Index states) {
  const int ranks = communicator.size();
  std::vector<Index> starts(ranks + 1);
  for (int r = 0; r <= ranks; ++r) starts[r] = static_cast<Index>(Count{states} * r / ranks);
  return {communicator, std::move(starts)};
}

Partition Partition::on_first_rank(Communicator communicator, Index states) {
  std::vector<Index> starts(communicator.size() + 1, states);
  starts[0] = 0;
  return {communicator, std::move(starts)};
}

Partition Partition::from_owned(Communicator communicator, Index owned) {
  const auto states = communicator.sum<Count>(owned);
  communicator.agree([&] { checked_cast<Index>(states, "the number of states"); });
  std::vector<Index> starts{0};
  for (const Index count : communicator.gather_all(owned)) starts.push_back(starts.back() + count);
  return {communicator, std::move(starts)};
}

Partition Partition::balanced(std::span<const Index> offsets) const {
  return balanced_by([&](Index row) { return offsets[row]; });
}

Partition Partition::balanced_by(const std::function<Count(Index)>& entries_before) const {
  const auto cost_before = [&](Index row) { return entries_before(row) + state_cost * row; };
  const Count earlier = communicator_.sum_before(cost_before(owned()));
  const Count total = communicator_.sum(cost_before(owned()));

  // Rank r starts after all the states that begin below r shares of the cost.
  const int ranks = communicator_.size();
  std::vector<Index> starts(ranks + 1);
  for (int r = 0; r <= ranks; ++r) {
    const Count share = total * r / ranks - earlier;
    for (Index end = owned(); starts[r] < end;) {
      const Index middle = std::midpoint(starts[r], end);
      if (cost_before(middle) < share) {
        starts[r] = middle + 1;
      } else {
        end = middle;
      }
    }
  }
  communicator_.sum_each<Index>(starts);
  return {communicator_, std::move(starts)};
}

std::vector<Count> Partition::offsets_in(const Partition& target) const {
  std::vector<Count> offsets;
  offsets.reserve(target.starts_.size());
  for (const Index start : target.starts_) {
    offsets.push_back(std::clamp(start, first(), end()) - first());
  }
  return offsets;
}

}  // namespace valuerank
