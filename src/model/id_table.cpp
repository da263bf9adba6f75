#include "valuerank/model/id_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>

#include "model/id_numbering.hpp"
#include "valuerank/base/parse.hpp"

namespace valuerank {
namespace {

template <class Visit>
void for_each_set_bit(std::span<const std::uint64_t> words, Visit visit) {
  for (std::size_t word = 0; word < words.size(); ++word) {
    for (std::uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
      visit(static_cast<Index>(64 * word) + std::countr_zero(bits));
    }
  }
}

std::string_view view(const fmt::format_int& digits) { return {digits.data(), digits.size()}; }

// Collective. The least id, if the ids are numbers without gaps.
std::optional<std::int64_t> start_of_run(const Numbering& numbering) {
  if (numbering.ids.named()) return std::nullopt;
  using Limits = std::numeric_limits<std::int64_t>;
  const Communicator& communicator = numbering.partition.communicator();
  const Index owned = numbering.partition.owned();
  const auto least = communicator.min(owned > 0 ? numbering.ids.number(0) : Limits::max());
  const auto most = communicator.max(owned > 0 ? numbering.ids.number(owned - 1) : Limits::min());
  if (least < 0 || least > most || most == Limits::max()) return std::nullopt;
  return most - least + 1 == numbering.partition.states() ? std::optional(least) : std::nullopt;
}

// Collective. The ids of `numbering`, moved to their owners under `target`.
StateIds ids_under(const Partition& target, const Numbering& numbering) {
  const Partition& source = numbering.partition;
  const StateIds& ids = numbering.ids;
  if (!ids.named()) {
    Buffer<std::int64_t> numbers(source.owned());
    for (Index i = 0; i < source.owned(); ++i) numbers[i] = ids.number(i);
    return StateIds::numbers(source.move_to(target, std::move(numbers)));
  }

  Buffer<std::uint32_t> lengths(source.owned());
  for (Index i = 0; i < source.owned(); ++i) {
    lengths[i] = static_cast<std::uint32_t>(ids.name(i).size());
  }
  lengths = source.move_to(target, std::move(lengths));
  Buffer<std::int64_t> offsets(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1, std::plus(),
                      std::int64_t{0});

  std::vector<Count> cuts = source.offsets_in(target);
  for (Count& cut : cuts) {
    cut = cut < source.owned() ? ids.name(static_cast<Index>(cut)).data() - ids.letters().data()
                               : std::ssize(ids.letters());
  }
  return StateIds::names(target.communicator().exchange<char>(ids.letters(), cuts).items,
                         std::move(offsets));
}

}  // namespace

Index IdTable::code(std::string_view text) {
  const auto value = parse_exactly<std::int64_t>(text);
  const bool numeric = value && view(fmt::format_int(*value)) == text;
  if (numeric && *value >= 0) return code(*value);
  named_ = named_ || !numeric;
  const auto hash = static_cast<std::int64_t>(std::hash<std::string_view>()(text) >> 1U);
  return hashed_code(-1 - hash, text);
}

std::size_t IdTable::home_of(std::int64_t key) const {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  std::uint64_t mixed = static_cast<std::uint64_t>(key) * golden_ratio;
  mixed = (mixed ^ mixed >> 32U) * golden_ratio;
  return mixed >> (64 - std::countr_zero(slots_.size()));
}

Index IdTable::hashed_code(std::int64_t key, std::string_view text) {
  if (offsets_.size() * 4 > slots_.size() * 3) grow();
  for (std::size_t k = home_of(key);; k = (k + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[k];
    if (slot.code == vacant) {
      slot = {key, key < 0 ? keep_text(text) : keep_text(view(fmt::format_int(key)))};
      return slot.code;
    }
    if (slot.key == key && (key >= 0 || text_of(slot.code) == text)) return slot.code;
  }
}

void IdTable::grow() {
  const Buffer<Slot> old =
      std::exchange(slots_, Buffer<Slot>(std::max<std::size_t>(64, 2 * slots_.size())));
  for (const Slot& slot : old) {
    if (slot.code == vacant) continue;
    std::size_t k = home_of(slot.key);
    while (slots_[k].code != vacant) k = (k + 1) & (slots_.size() - 1);
    slots_[k] = slot;
  }
}

Index IdTable::keep_text(std::string_view text) {
  letters_.insert(letters_.end(), text.begin(), text.end());
  offsets_.push_back(std::ssize(letters_));
  return checked_cast<Index>(small_limit + std::ssize(offsets_) - 2,
                             "the code for a new id on one rank");
}

std::string_view IdTable::text_of(Index code) const {
  const Index k = code - small_limit;
  return {letters_.data() + offsets_[k], letters_.data() + offsets_[k + 1]};
}

// Collective. Numbers all ranks' ids, and replaces the codes in `entries` by states.
template <class Key>
Numbering IdTable::number(const Communicator& communicator, EntryList& entries) {
  // The ids get places without gaps: the small numbers in order, then the others by code.
  Buffer<Index> small_before(small_.size() + 1, 0);
  for (std::size_t word = 0; word < small_.size(); ++word) {
    small_before[word + 1] = small_before[word] + std::popcount(small_[word]);
  }
  const auto place_of = [&](Index code) -> Index {
    if (code >= small_limit) return code - small_limit + small_before.back();
    const std::uint64_t below = (std::uint64_t{1} << (code % 64)) - 1;
    return small_before[code / 64] + std::popcount(small_[code / 64] & below);
  };

  const Index end_code = small_limit + static_cast<Index>(offsets_.size() - 1);
  Buffer<Key> keys;
  Buffer<Index> places;
  communicator.agree([&] {
    Buffer<std::pair<Key, Index>> placed;
    placed.reserve(place_of(end_code));
    const auto add = [&](Key key) { placed.emplace_back(key, static_cast<Index>(placed.size())); };
    if constexpr (std::is_same_v<Key, Name>) {
      for_each_set_bit(small_, [&](Index small) { keep_text(view(fmt::format_int(small))); });
      for (Index k = 0; k < small_before.back(); ++k) add({text_of(end_code + k)});
      for (Index k = small_limit; k < end_code; ++k) add({text_of(k)});
    } else {
      for_each_set_bit(small_, add);
      for (Index k = small_limit; k < end_code; ++k)
        add(parse_exactly<std::int64_t>(text_of(k)).value());
    }
    if (!std::ranges::is_sorted(placed)) std::ranges::sort(placed);
    keys.reserve(placed.size());
    places.reserve(placed.size());
    for (const auto& [key, place] : placed) {
      keys.push_back(key);
      places.push_back(place);
    }
  });

  release(offsets_);
  Numbering numbering = number_keys(communicator, std::move(keys), std::move(letters_));
  const Buffer<Index> states_in_order = std::move(numbering.states);
  if (const auto least = start_of_run(numbering); least && end_code == small_limit) {
    entries.renumber([&](Index small) { return static_cast<Index>(small - *least); });
  } else {
    Buffer<Index> states(places.size());
    for (std::size_t k = 0; k < places.size(); ++k) states[places[k]] = states_in_order[k];
    entries.renumber([&](Index code) { return states[place_of(code)]; });
  }
  return numbering;
}

Model IdTable::assemble(const Communicator& communicator, EntryList entries, bool mirrored) && {
  release(slots_);
  const bool named = communicator.any(named_);
  const Numbering numbering =
      named ? number<Name>(communicator, entries) : number<std::int64_t>(communicator, entries);
  *this = {};
  Graph graph = std::move(entries).assemble(communicator, numbering.partition.states(), mirrored);
  const Partition& target = graph.partition();
  const auto least = start_of_run(numbering);
  StateIds ids =
      least ? StateIds::consecutive(*least + target.first()) : ids_under(target, numbering);
  return {std::move(graph), std::move(ids), std::nullopt};
}

}  // namespace valuerank
