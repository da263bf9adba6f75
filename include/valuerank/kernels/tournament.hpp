#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"

namespace valuerank {

/// An entry of a tournament. Its height is |value + slope·t|.
struct Line {
  double value = 0;
  double slope = 0;
};

/// A priority queue: a binary tree in which each node names the highest entry below it.
///
/// A kinetic one lets t move. Each node then knows the range of t in which all matches below it
/// stand, and only nodes whose range t has left play again. Otherwise t is 0.
template <bool kinetic>
class Tournament {
 public:
  /// Starts anew at t = 0, with `line_of(slot)` in each of `slots` places, a power of 2.
  template <class LineOf>
  void start(Index slots, LineOf line_of) {
    slots_ = slots;
    t_ = 0;
    lines_.resize(slots);
    winners_.resize(2 * Count{slots});
    if constexpr (kinetic) ranges_.resize(2 * Count{slots});
    for (Index slot = 0; slot < slots; ++slot) {
      lines_[slot] = line_of(slot);
      winners_[Count{slots} + slot] = slot;
      if constexpr (kinetic) ranges_[Count{slots} + slot] = always;
    }
    for (Count node = slots - 1; node >= 1; --node) play(node);
  }

  [[nodiscard]] Index slots() const { return slots_; }
  [[nodiscard]] double t() const { return t_; }
  [[nodiscard]] double height(Index slot) const { return std::abs(at(slot)); }

  Index winner() {
    if constexpr (kinetic) {
      if (expired(1)) replay(1);
    }
    return winners_[1];
  }

  void move(double step) { t_ += step; }

  void set(Index slot, Line line) {
    lines_[slot] = line;
    Index best = slot;
    double best_height = height(slot);
    Range range = always;
    Count node = Count{slots_} + slot;
    while (node > 1) {
      const Index rival = winners_[node ^ 1];
      if constexpr (kinetic) range = range & (ranges_[node ^ 1] & range_of_match(rival, best));
      const double rival_height = height(rival);
      best = pick(rival, best, best_height > rival_height);
      best_height = std::max(best_height, rival_height);
      node /= 2;
      // Above a node that keeps an unchanged winner, every match stands.
      if (best != slot && best == winners_[node]) break;
      winners_[node] = best;
      if constexpr (kinetic) ranges_[node] = range;
    }
    if constexpr (kinetic) {
      for (; node >= 1 && !range.covers(ranges_[node]); node /= 2) {
        ranges_[node] = ranges_[node] & range;
      }
    }
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  struct Range {
    double from, until;

    Range operator&(Range other) const {
      return {std::max(from, other.from), std::min(until, other.until)};
    }
    [[nodiscard]] bool covers(Range other) const {
      return from <= other.from && other.until <= until;
    }
  };
  static constexpr Range always{-infinity, infinity};

  // In arithmetic, since a branch here would be mispredicted half the time.
  static Index pick(Index first, Index second, bool second_wins) {
    return first + (second - first) * static_cast<Index>(second_wins);
  }

  // Infinite if neither is positive. As unsigned bits, negative numbers and NaN exceed infinity.
  static double least_positive(double a, double b) {
    const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
    return std::bit_cast<double>(std::min(std::min(bits(a), bits(b)), bits(infinity)));
  }

  [[nodiscard]] double at(Index slot) const {
    return kinetic ? lines_[slot].value + lines_[slot].slope * t_ : lines_[slot].value;
  }
  [[nodiscard]] bool expired(Count node) const { return !ranges_[node].covers({t_, t_}); }

  // Two heights cross where the lines' sum or difference is zero. A tiny lead for the first, who
  // wins a tie, puts that crossing on the right side of t.
  [[nodiscard]] Range range_of_match(Index first, Index second) const {
    const double f = at(first);
    const double g = at(second);
    const double lead = std::copysign(std::numeric_limits<double>::min(), f);
    const double one = (f - g + lead) / (lines_[first].slope - lines_[second].slope);
    const double other = (f + g + lead) / (lines_[first].slope + lines_[second].slope);
    return {t_ - least_positive(one, other), t_ + least_positive(-one, -other)};
  }

  void play(Count node) {
    const Index left = winners_[2 * node];
    const Index right = winners_[2 * node + 1];
    winners_[node] = pick(left, right, height(right) > height(left));
    if constexpr (kinetic) {
      ranges_[node] = ranges_[2 * node] & ranges_[2 * node + 1] & range_of_match(left, right);
    }
  }

  void replay(Count node) {
    if (expired(2 * node)) replay(2 * node);
    if (expired(2 * node + 1)) replay(2 * node + 1);
    play(node);
  }

  Index slots_ = 0;
  double t_ = 0;
  Buffer<Line> lines_;
  Buffer<Index> winners_;  // The root is 1, and node k has the children 2k and 2k + 1.
  Buffer<Range> ranges_;   // Each lies within those of its children.
};

}  // namespace valuerank
