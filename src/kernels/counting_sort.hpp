#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "valuerank/base/index.hpp"

namespace valuerank {

/// The bookkeeping of a counting sort that is done many times over: count, `lay_out`, take places
/// from `cursors`, and `hand_over`. Counts may be too high, which leaves gaps.
class CountingSort {
 public:
  explicit CountingSort(Index bins) : cursors_(bins, 0) {}

  /// For few items: a round that uses nothing else costs nothing for the empty bins.
  void count(Index bin) {
    if (cursors_[bin]++ == 0) filled_.push_back(bin);
  }
  /// For many items.
  [[nodiscard]] Count* counts() {
    scan_ = true;
    return cursors_.data();
  }

  /// Gives each bin its room, from `first` on.
  void lay_out(Count first) {
    if (std::exchange(scan_, false)) {
      filled_.clear();
      for (Index bin = 0; bin < std::ssize(cursors_); ++bin) {
        if (cursors_[bin] > 0) filled_.push_back(bin);
      }
    }
    std::ranges::sort(filled_);
    for (const Index bin : filled_) {
      starts_.push_back(first);
      first += std::exchange(cursors_[bin], first);
    }
  }
  /// Each bin's next place, to be advanced by whoever takes it.
  [[nodiscard]] Count* cursors() { return cursors_.data(); }

  /// Calls `visit(bin, its items)` in order for the bins that have room, and ends the round.
  template <class Item, class Visit>
  void hand_over(std::span<Item> items, Visit visit) {
    for (std::size_t k = 0; k < filled_.size(); ++k) {
      const Count end = std::exchange(cursors_[filled_[k]], 0);
      visit(filled_[k], items.subspan(starts_[k], end - starts_[k]));
    }
    filled_.clear();
    starts_.clear();
  }

 private:
  std::vector<Count> cursors_, starts_;
  std::vector<Index> filled_;
  bool scan_ = false;
};

}  // namespace valuerank
