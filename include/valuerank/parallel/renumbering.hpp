#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "valuerank/parallel/partition.hpp"

namespace valuerank {

/// States dealt out anew. Each goes to a chosen rank, and those that meet there keep their order,
/// so the ranks alone determine the new numbers. All but the accessors are collective.
class Renumbering {
 public:
  /// Of a rank's states under the original partition, the i-th has the items [start(i),
  /// start(i + 1)). Without such a function each has one.
  using Starts = std::function<Count(Index)>;

  /// Leaves every state where it is.
  explicit Renumbering(const Partition& partition) : original_(partition), partition_(partition) {}
  /// Sends the i-th owned state to `ranks[i]`.
  Renumbering(const Partition& original, Buffer<int> ranks);

  [[nodiscard]] bool moves_states() const { return moves_states_; }
  [[nodiscard]] const Partition& original() const { return original_; }
  /// Of the new numbers.
  [[nodiscard]] const Partition& partition() const { return partition_; }

  /// The same among some ascending owned states of the original partition alone.
  [[nodiscard]] Renumbering subset(std::span<const Index> states) const;

  /// Replaces original numbers of any ranks' states by their new ones.
  void translate(std::span<Index> states) const;

  /// Takes the states' items from the original order and owners to the new.
  template <class T>
  [[nodiscard]] Buffer<T> apply(Buffer<T> items, const Starts& start = one_each) const {
    if (!moves_states_) return items;
    ByRank<T> outgoing{Buffer<T>(items.size()), cuts(start)};
    for_each_run(outgoing.offsets, start, [&](Count own, Count length, Count packed) {
      std::copy_n(items.begin() + own, length, outgoing.items.begin() + packed);
    });
    release(items);
    return original_.communicator().exchange(outgoing).items;
  }

  /// Takes them back.
  template <class T>
  [[nodiscard]] Buffer<T> undo(Buffer<T> items, const Starts& start = one_each) const {
    if (!moves_states_) return items;
    const Communicator& communicator = original_.communicator();
    const ByRank<T> returned =
        communicator.exchange<T>(items, communicator.incoming_offsets(cuts(start)));
    release(items);
    items.resize(returned.items.size());
    for_each_run(returned.offsets, start, [&](Count own, Count length, Count packed) {
      std::copy_n(returned.items.begin() + packed, length, items.begin() + own);
    });
    return items;
  }

 private:
  static Count one_each(Index state) { return state; }

  /// Where each rank's items begin, once they are packed by rank.
  [[nodiscard]] std::vector<Count> cuts(const Starts& start) const;

  template <class Visit>
  void for_each_run(std::vector<Count> next, const Starts& start, Visit visit) const {
    Count first = 0;
    for (Index i = 0; i < original_.owned(); ++i) {
      const Count length = start(i + 1) - first;
      visit(first, length, next[ranks_[i]]);
      next[ranks_[i]] += length;
      first += length;
    }
  }

  Partition original_;
  Partition partition_;
  bool moves_states_ = false;
  Buffer<int> ranks_;
};

}  // namespace valuerank
