#pragma once

#include <cstdint>
#include <string_view>

#include "valuerank/model/entry_list.hpp"
#include "valuerank/model/model.hpp"

namespace valuerank {

struct Numbering;

/// The ids that one rank has met in a file. Each gets a code, which stands for it in an EntryList
/// until all ids are known and can be numbered.
class IdTable {
 public:
  /// `number` is not negative.
  Index code(std::int64_t number) {
    if (number >= small_limit) return hashed_code(number, {});
    const auto word = static_cast<std::size_t>(number) / 64;
    if (word >= small_.size()) small_.resize(word + 1, 0);
    small_[word] |= std::uint64_t{1} << (static_cast<std::size_t>(number) % 64);
    return static_cast<Index>(number);
  }
  /// Text is a number only if printing the number gives the same text: 007 is a name.
  Index code(std::string_view text);

  /// Collective. The model whose states are all ranks' ids, and whose entries are `entries` as in
  /// EntryList::assemble. Numbers ascend. If any id is a name then all are: shortest first, then by
  /// their bytes.
  Model assemble(const Communicator& communicator, EntryList entries, bool mirrored) &&;

 private:
  /// A number below this is its own code, and costs one bit in place of a hash table's slot.
  static constexpr Index small_limit = 1 << 27;
  static constexpr Index vacant = 0;

  /// The key is a number itself, or negative and the hash of a text.
  struct [[gnu::packed]] Slot {
    std::int64_t key = 0;
    Index code = vacant;
  };

  Index hashed_code(std::int64_t key, std::string_view text);
  [[nodiscard]] std::size_t home_of(std::int64_t key) const;
  void grow();
  Index keep_text(std::string_view text);
  [[nodiscard]] std::string_view text_of(Index code) const;

  template <class Key>
  Numbering number(const Communicator& communicator, EntryList& entries);

  Buffer<std::uint64_t> small_;
  Buffer<Slot> slots_;
  /// The text of code small_limit + k is letters_[offsets_[k], offsets_[k + 1]).
  Buffer<char> letters_;
  Buffer<std::int64_t> offsets_ = Buffer<std::int64_t>(1, 0);
  bool named_ = false;
};

}  // namespace valuerank
