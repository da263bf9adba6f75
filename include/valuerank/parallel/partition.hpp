#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "valuerank/base/index.hpp"
#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// Who owns which state: each rank has one range of numbers, possibly empty, in rank order.
class Partition {
 public:
  /// A state costs about as much time and memory as this many entries.
  static constexpr Count state_cost = 2;

  /// Ranges of equal length.
  static Partition even(Communicator communicator, Index states);
  /// All states on the first rank.
  static Partition on_first_rank(Communicator communicator, Index states);
  /// Collective. This rank owns the next `owned` states.
  static Partition from_owned(Communicator communicator, Index owned);

  /// Collective. The same states in ranges of about equal cost, where the k-th state that this rank
  /// owns has `offsets[k + 1] - offsets[k]` entries.
  [[nodiscard]] Partition balanced(std::span<const Index> offsets) const;
  /// Collective. The same, where this rank's first k states have `entries_before(k)` entries.
  [[nodiscard]] Partition balanced_by(const std::function<Count(Index)>& entries_before) const;

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] Index states() const { return starts_.back(); }
  [[nodiscard]] Index start_of(int rank) const { return starts_[rank]; }
  [[nodiscard]] Index first() const { return starts_[communicator_.rank()]; }
  [[nodiscard]] Index end() const { return starts_[communicator_.rank() + 1]; }
  [[nodiscard]] Index owned() const { return end() - first(); }
  [[nodiscard]] bool owns(Index state) const { return first() <= state && state < end(); }
  [[nodiscard]] int owner(Index state) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, state) - starts_.begin()) - 1;
  }

  /// For each rank of `target`, where its states begin among those that this rank owns here.
  [[nodiscard]] std::vector<Count> offsets_in(const Partition& target) const;

  /// Collective. Moves one value per owned state to the owners under `target`.
  template <class T>
  [[nodiscard]] Buffer<T> move_to(const Partition& target, Buffer<T> values) const {
    if (*this == target) return values;
    return communicator_.exchange<T>(values, offsets_in(target)).items;
  }

  bool operator==(const Partition& other) const { return starts_ == other.starts_; }

 private:
  Partition(Communicator communicator, std::vector<Index> starts)
      : communicator_(communicator), starts_(std::move(starts)) {}

  Communicator communicator_;
  std::vector<Index> starts_;
};

}  // namespace valuerank
