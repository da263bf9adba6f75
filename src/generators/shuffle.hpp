#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "valuerank/base/index.hpp"
#include "valuerank/base/random.hpp"

namespace valuerank::generators {

/// A random permutation of 0, ..., size - 1 that needs no table: a Feistel network on the next
/// power of two, applied again until the result is in range.
class Shuffle {
 public:
  Shuffle(Index size, KeyedRandom random) : size_(size) {
    const auto bits = static_cast<unsigned>(std::bit_width(size_ - 1));
    const std::uint64_t low = (std::uint64_t{1} << (bits / 2)) - 1;
    halves_ = {low, ((std::uint64_t{1} << bits) - 1) ^ low};
    for (std::uint64_t& key : keys_) key = random.bits();
  }

  [[nodiscard]] Index forward(Index item) const { return permute<false>(item); }
  [[nodiscard]] Index backward(Index item) const { return permute<true>(item); }

 private:
  static constexpr int rounds = 4;

  // A round changes one half by a hash of the other, so it is its own inverse.
  template <bool reversed>
  [[nodiscard]] Index permute(std::uint64_t item) const {
    do {
      for (int step = 0; step < rounds; ++step) {
        const int round = reversed ? rounds - 1 - step : step;
        const std::uint64_t half = halves_[round % 2];
        item ^= hash((item & ~half) ^ keys_[round]) & half;
      }
    } while (item >= size_);
    return static_cast<Index>(item);
  }

  static std::uint64_t hash(std::uint64_t value) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    value *= golden_ratio;
    return std::rotr((value ^ (value >> 32U)) * golden_ratio, 32);
  }

  std::uint64_t size_;
  std::array<std::uint64_t, 2> halves_{};
  std::array<std::uint64_t, rounds> keys_{};
};

}  // namespace valuerank::generators
