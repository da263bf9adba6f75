#include "pagerank/class_schedule.hpp"

#include <algorithm>

namespace valuerank {
namespace {

constexpr Index no_level = std::numeric_limits<Index>::max();

// One rank solves a class of up to this fraction of its share of the model.
constexpr Index rank_share = 16;

}  // namespace

ClassSchedule::ClassSchedule(const System& system, const Classes& classes, const Tuning& tuning)
    : system_(system),
      communicator_(system.communicator()),
      batch_entries_(tuning.batch_entries),
      large_level_(classes.level) {
  const Index largest_small = std::max(
      tuning.eliminated_states, system.partition().states() / communicator_.size() / rank_share);
  small_.reserve(system.owned());
  for (Index i = 0; i < system.owned(); ++i) {
    if (classes.size[i] > largest_small) continue;
    const Index key = classes.size[i] == 1 ? i - no_level : classes.class_of[i];
    const Index level = std::exchange(large_level_[i], no_level);
    if (classes.size[i] > 0) small_.push_back({level, key, i});
  }
  std::ranges::sort(small_);
}

// The lowest level that still has large classes.
Index ClassSchedule::next_large_level() const {
  return communicator_.min(large_level_.empty() ? no_level : std::ranges::min(large_level_));
}

Buffer<std::uint8_t> ClassSchedule::take_large(Index level) {
  Buffer<std::uint8_t> active(large_level_.size());
  for (std::size_t i = 0; i < active.size(); ++i) {
    active[i] = static_cast<std::uint8_t>(large_level_[i] == level);
    if (active[i] != 0) large_level_[i] = no_level;
  }
  return active;
}

// The next batch of small classes up to a level, or nothing once no rank has any. A wide level is
// spread over the ranks. A run of narrow ones goes to one rank whole, since each would otherwise
// cost a round of messages.
std::optional<std::vector<SmallState>> ClassSchedule::take_small(Index last_level) {
  const Index level = communicator_.min(next_ < small_.size() ? small_[next_].level : no_level);
  if (level == no_level || level > last_level) return {};

  const int ranks = communicator_.size();
  const Member* narrow_end = after(std::max<Count>(batch_entries_ / ranks, 1));
  const Index end_level = communicator_.min(narrow_end != nullptr ? narrow_end->level : no_level);
  std::vector<SmallState> batch;
  const auto take_while = [&](auto wanted, auto home_of) {
    for (; next_ < small_.size() && wanted(small_[next_]); ++next_) {
      const Member& member = small_[next_];
      batch.push_back({member.state, member.level, member.class_key, home_of(member)});
    }
  };
  if (end_level > level + 1) {
    const int home = narrow_batches_++ % ranks;
    take_while([&](const Member& m) { return m.level < end_level && m.level <= last_level; },
               [&](const Member&) { return home; });
  } else {
    const Member* end = after(batch_entries_);
    const Index last_key =
        communicator_.min(end != nullptr && end->level == level ? end->class_key : no_level);
    take_while([&](const Member& m) { return m.level == level && m.class_key <= last_key; },
               [&](const Member& m) {
                 return m.class_key < 0 ? communicator_.rank()
                                        : static_cast<int>(m.class_key % ranks);
               });
  }
  return batch;
}

// The first waiting member beyond so many entries, if any.
const ClassSchedule::Member* ClassSchedule::after(Count entries) const {
  for (std::size_t k = next_; k < small_.size(); ++k) {
    entries -= 1 + system_.equation().matrix.length(small_[k].state);
    if (entries < 0) return &small_[k];
  }
  return nullptr;
}

Count ClassSchedule::entries_of(std::span<const SmallState> batch) const {
  Count entries = 0;
  for (const SmallState& member : batch) entries += system_.equation().matrix.length(member.state);
  return communicator_.sum(entries);
}

// Only the last class can have made a batch too large, and the batch then has a single level.
Buffer<std::uint8_t> ClassSchedule::take_last_class(std::vector<SmallState>& batch) const {
  const Index last_key = communicator_.max(batch.empty() ? -no_level : batch.back().class_key);
  Buffer<std::uint8_t> active(system_.owned(), 0);
  for (; !batch.empty() && batch.back().class_key == last_key; batch.pop_back()) {
    active[batch.back().state] = 1;
  }
  return active;
}

bool ClassSchedule::run(WorkMeter& meter,
                        const std::function<void(std::span<const SmallState>)>& small,
                        const std::function<void(Buffer<std::uint8_t>)>& large) {
  // A batch is copied several times on its way, which a dense class would not leave room for.
  const Count most_entries = (communicator_.size() + 2) * batch_entries_ +
                             system_.active_entries() / communicator_.size() / rank_share;
  while (true) {
    const Index level = next_large_level();
    while (auto batch = take_small(level)) {
      if (entries_of(*batch) > most_entries) large(take_last_class(*batch));
      const Count entries = entries_of(*batch);
      if (!meter.allows(entries)) return false;
      meter.add(entries);
      small(*batch);
    }
    if (level == no_level) return true;
    large(take_large(level));
  }
}

}  // namespace valuerank
