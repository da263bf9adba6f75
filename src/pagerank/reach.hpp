#pragma once

#include <algorithm>
#include <cstdint>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"

namespace valuerank {

/// The blocks of states in which anything has happened. While an answer is local, a round need not
/// look at the others.
class Reach {
 public:
  explicit Reach(Index states) : states_(states), reached_(states / block + 1, 0) {}

  void add(Index state) { reached_[state / block] = 1; }
  void add_all() {
    std::ranges::fill(reached_, 1);
    everywhere_ = true;
  }
  /// Whether `add` is still needed. Beyond half of the blocks it would cost more than it saves.
  bool is_local() {
    if (!everywhere_ && 2 * std::ranges::count(reached_, 1) > std::ssize(reached_)) add_all();
    return !everywhere_;
  }

  /// In ascending order, with the blocks that are reached on the way.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Count first = 0, end = 0; first < states_; first = end) {
      end = everywhere_ ? states_ : std::min<Count>(first + block, states_);
      if (reached_[first / block] == 0) continue;
      for (auto i = static_cast<Index>(first); i < end; ++i) visit(i);
    }
  }

 private:
  static constexpr Index block = 32;

  Index states_;
  Buffer<std::uint8_t> reached_;
  bool everywhere_ = false;
};

}  // namespace valuerank
