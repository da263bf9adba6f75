#include "pagerank/blocks/moves.hpp"

#include <numeric>

namespace valuerank {
namespace {

// The rows of the entries that `list(add, announce)` names by `add(row, column, weight)`, in that
// order. It may call `announce(soon, later)` with rows that are to come, to have them fetched.
template <class List>
SparseRows sort_into_rows(Index rows, List list) {
  // Counted two places up, so that filling leaves each row's end one place up.
  SparseRows sorted{Buffer<Index>(Count{rows} + 2, 0), {}, {}};
  list([&](Index row, Index /*column*/, double /*weight*/) { ++sorted.offsets[row + 2]; },
       [](Index, Index) {});
  std::inclusive_scan(sorted.offsets.begin(), sorted.offsets.end(), sorted.offsets.begin());
  sorted.columns.resize(sorted.offsets.back());
  sorted.values.resize(sorted.offsets.back());
  list(
      [&](Index row, Index column, double weight) {
        const Index k = sorted.offsets[row + 1]++;
        sorted.columns[k] = column;
        sorted.values[k] = weight;
      },
      [&](Index soon, Index later) {
        __builtin_prefetch(&sorted.offsets[later + 1], 1);
        __builtin_prefetch(sorted.columns.data() + sorted.offsets[soon + 1], 1);
        __builtin_prefetch(sorted.values.data() + sorted.offsets[soon + 1], 1);
      });
  sorted.offsets.pop_back();
  return sorted;
}

struct Crossing {
  Index source, target;
  double weight;
};

// Collective. The entries of other ranks that lead to this one's states, by ascending source.
Buffer<Crossing> arrivals(const Moves& moves) {
  const SparseRows& remote = moves.remote;
  ByRank<Crossing> leaving{Buffer<Crossing>(remote.offsets.back()),
                           std::vector<Count>(moves.communicator().size() + 1, 0)};
  const auto owner = [&](Index ghost) { return moves.partition.owner(moves.ghosts[ghost]); };
  for (Index k = 0; k < remote.offsets.back(); ++k) ++leaving.offsets[owner(remote.columns[k]) + 1];
  std::inclusive_scan(leaving.offsets.begin(), leaving.offsets.end(), leaving.offsets.begin());
  std::vector<Count> next = leaving.offsets;
  for (Index i = 0; i < moves.owned(); ++i) {
    for (Index k = remote.offsets[i]; k < remote.offsets[i + 1]; ++k) {
      const Index ghost = remote.columns[k];
      leaving.items[next[owner(ghost)]++] = {moves.state_at(i), moves.ghosts[ghost],
                                             remote.values[k]};
    }
  }
  Buffer<Crossing> arrived = moves.communicator().exchange(leaving).items;
  moves.communicator().agree(
      [&] { checked_cast<Index>(arrived.size(), "the number of entries on one rank"); });
  return arrived;
}

}  // namespace

Moves Moves::transposed() const {
  Buffer<Crossing> arrived = arrivals(*this);
  Buffer<Index> sources;
  for (Crossing& entry : arrived) {
    if (sources.empty() || sources.back() != entry.source) sources.push_back(entry.source);
    entry.source = static_cast<Index>(sources.size()) - 1;
  }
  SparseRows from_others = sort_into_rows(owned(), [&](auto add, auto /*announce*/) {
    for (const Crossing& entry : arrived) {
      add(entry.target - partition.first(), entry.source, entry.weight);
    }
  });
  release(arrived);
  SparseRows from_own = sort_into_rows(owned(), [&](auto add, auto announce) {
    constexpr Index ahead = 16;
    const Index last = local.offsets.back() - 1;
    for (Index i = 0; i < owned(); ++i) {
      for (Index k = local.offsets[i]; k < local.offsets[i + 1]; ++k) {
        if (k < last - 2 * ahead) announce(local.columns[k + ahead], local.columns[k + 2 * ahead]);
        add(local.columns[k], i, local.values[k]);
      }
    }
  });
  return {partition, std::move(from_own), std::move(from_others), std::move(sources)};
}

}  // namespace valuerank
