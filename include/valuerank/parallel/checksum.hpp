#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// The checksum of a distributed array. It is a sum of one hash for each element and its place in
/// the whole, so it is the same however the ranks share the array, and for integers of any width.
/// It finds accidents, and is no defence against forgery.
///
/// Files store it, so it must never change.
class Checksum {
 public:
  /// The next element has this place in the whole array. The first has 0.
  void move_to(Count place) { place_ = static_cast<std::uint64_t>(place); }

  template <class T>
  requires std::is_arithmetic_v<T>
  void add(T element) { sum_ += hash(place_++, word(element)); }
  void add(std::string_view element) {
    Checksum letters;
    for (const char letter : element) letters.add(static_cast<unsigned char>(letter));
    add(letters.sum_);
  }
  template <class T>
  void add_all(std::span<const T> elements) {
    // The copy stays in registers.
    Checksum running = *this;
    for (const T element : elements) running.add(element);
    *this = running;
  }

  /// Of what this rank has added.
  [[nodiscard]] std::uint64_t own() const { return sum_; }
  /// Collective. Of what all ranks have added.
  [[nodiscard]] std::uint64_t total(const Communicator& communicator) const {
    return communicator.sum(sum_);
  }

 private:
  template <class T>
  static std::uint64_t word(T element) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<std::uint64_t>(element + 0.0);  // The sum turns -0 into 0.
    } else {
      return static_cast<std::uint64_t>(element);
    }
  }

  // The folded product of wyhash. A general hash function would cost several passes over a model.
  static std::uint64_t hash(std::uint64_t place, std::uint64_t bits) {
    const std::uint64_t key = (place + 1) * 0x9E3779B97F4A7C15U;
    const __uint128_t product = static_cast<__uint128_t>(key | 1U) * (bits ^ 0xA0761D6478BD642FU);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  }

  std::uint64_t place_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace valuerank
