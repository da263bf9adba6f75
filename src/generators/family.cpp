#include "generators/family.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "valuerank/model/rows.hpp"

namespace valuerank::generators {

Partition share_states(const Communicator& communicator, const ModelSize& size) {
  const double states = size.states;
  communicator.agree([&] {
    constexpr Index limit = std::numeric_limits<Index>::max();
    if (states >= static_cast<double>(limit)) {
      throw Error(Fault::usage,
                  fmt::format("{:.0f} states are too many for this build, which holds fewer than "
                              "{}; build against a PETSc with 64-bit indices",
                              states, limit));
    }
    const double entries = size.transitions;
    const double ranks_needed = std::ceil(entries / static_cast<double>(limit));
    if (ranks_needed > communicator.size()) {
      throw Error(Fault::usage,
                  fmt::format("about {:.3g} transitions need at least {:.0f} ranks, because this "
                              "build holds at most {} on each",
                              entries, ranks_needed, limit));
    }
  });
  return Partition::even(communicator, static_cast<Index>(states));
}

Partition balance_by_degree(const Partition& partition, Buffer<Index>& degrees) {
  // Until they are balanced, a rank's entries may be too many for an Index.
  Buffer<Count> before;
  partition.communicator().agree([&] { before.assign(degrees.size() + 1, 0); });
  std::inclusive_scan(degrees.begin(), degrees.end(), before.begin() + 1, std::plus(), Count{0});
  Partition balanced = partition.balanced_by([&](Index i) { return before[i]; });
  release(before);
  degrees = partition.move_to(balanced, std::move(degrees));
  return balanced;
}

Buffer<Index> row_offsets(const Communicator& communicator, std::span<const Index> degrees) {
  Buffer<Index> offsets;
  communicator.agree([&] {
    offsets.reserve(degrees.size() + 1);
    offsets.push_back(0);
    for (const Count degree : degrees) {
      offsets.push_back(
          checked_cast<Index>(offsets.back() + degree, "the number of entries on one rank"));
    }
  });
  return offsets;
}

Buffer<double> uniform_rewards(const Partition& partition, Seed seed) {
  return per_state(partition,
                   [&](Index state) { return seed.random(Purpose::reward, state).uniform(); });
}

Model make_model(const Partition& partition, SparseRows rows, Buffer<double> rewards) {
  partition.communicator().agree([&] { tidy_rows(rows); });
  Model model{partition, StateIds::consecutive(partition.first()), std::move(rows)};
  model.rewards.push_back({.per_row = std::move(rewards)});
  return model;
}

}  // namespace valuerank::generators
