#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"

namespace valuerank {

/// What the user's file calls the states that this rank owns. The kind is the same on every rank.
class StateIds {
 public:
  enum class Kind { consecutive, numbers, names };

  /// The owned states are called first, first + 1, and so on.
  static StateIds consecutive(std::int64_t first) {
    StateIds ids(Kind::consecutive);
    ids.first_ = first;
    return ids;
  }
  static StateIds numbers(Buffer<std::int64_t> numbers) {
    StateIds ids(Kind::numbers);
    ids.numbers_ = std::move(numbers);
    return ids;
  }
  /// Owned state k is called letters[offsets[k], offsets[k + 1]).
  static StateIds names(Buffer<char> letters, Buffer<std::int64_t> offsets) {
    StateIds ids(Kind::names);
    ids.letters_ = std::move(letters);
    ids.numbers_ = std::move(offsets);
    return ids;
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool named() const { return kind_ == Kind::names; }
  /// All owned states' names, one after another.
  [[nodiscard]] std::span<const char> letters() const { return letters_; }

  /// These take an owned state, counted from the rank's first.
  [[nodiscard]] std::int64_t number(Index state) const {
    return kind_ == Kind::consecutive ? first_ + state : numbers_[state];
  }
  [[nodiscard]] std::string_view name(Index state) const {
    return {letters_.data() + numbers_[state], letters_.data() + numbers_[state + 1]};
  }
  [[nodiscard]] std::string text(Index state) const {
    return named() ? std::string(name(state)) : std::to_string(number(state));
  }

 private:
  explicit StateIds(Kind kind) : kind_(kind) {}

  Kind kind_;
  std::int64_t first_ = 0;
  Buffer<std::int64_t> numbers_;
  Buffer<char> letters_;
};

}  // namespace valuerank
