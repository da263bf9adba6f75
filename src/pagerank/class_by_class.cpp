#include "pagerank/class_by_class.hpp"

#include <algorithm>

#include "pagerank/refine.hpp"
#include "pagerank/small_classes.hpp"

namespace valuerank {
namespace {

constexpr Index no_level = std::numeric_limits<Index>::max();

// One rank solves a class of up to this fraction of its share of the model.
constexpr Index rank_share = 16;

// A state of a small class, ordered as the classes are solved.
struct Member {
  Index level;
  Index class_key;  // Negative for a class of one state, which no other rank needs to know of.
  Index state;

  auto operator<=>(const Member&) const = default;
};

class ClassSchedule {
 public:
  ClassSchedule(const System& system, Classes classes, const Tuning& tuning)
      : system_(system),
        communicator_(system.communicator()),
        batch_entries_(tuning.batch_entries),
        large_level_(std::move(classes.level)) {
    const Index largest_small = std::max(
        tuning.eliminated_states, system.partition().states() / communicator_.size() / rank_share);
    small_.reserve(system.owned());
    for (Index i = 0; i < system.owned(); ++i) {
      if (classes.size[i] > largest_small) continue;
      const Index key = classes.size[i] == 1 ? i - no_level : classes.class_of[i];
      small_.push_back({std::exchange(large_level_[i], no_level), key, i});
    }
    std::ranges::sort(small_);
  }

  // The lowest level that still has large classes.
  [[nodiscard]] Index next_large_level() const {
    return communicator_.min(large_level_.empty() ? no_level : std::ranges::min(large_level_));
  }

  Buffer<std::uint8_t> take_large(Index level) {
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
  std::optional<std::vector<SmallState>> take_small(Index last_level) {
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

 private:
  // The first waiting member beyond so many entries, if any.
  [[nodiscard]] const Member* after(Count entries) const {
    for (std::size_t k = next_; k < small_.size(); ++k) {
      entries -= 1 + system_.equation().matrix.length(small_[k].state);
      if (entries < 0) return &small_[k];
    }
    return nullptr;
  }

  const System& system_;
  const Communicator& communicator_;
  Count batch_entries_;
  Buffer<Index> large_level_;  // Of the states of large classes that are still to be solved.
  Buffer<Member> small_;
  std::size_t next_ = 0;
  int narrow_batches_ = 0;
};

}  // namespace

void solve_class_by_class(const System& system, Classes classes, std::span<const double> b,
                          std::span<double> x, const Goal& goal, WorkMeter& meter,
                          const SolverOptions& options) {
  ClassSchedule schedule(system, std::exchange(classes, {}), options.tuning);
  const GoalShares shares(system, goal, b);
  const auto solve_in_place = [&](std::span<const std::uint8_t> active) {
    const System part = system.restricted_to(active);
    if (!meter.allows(part.active_entries())) return;
    Iterate iterate(part, b, x, shares.of(part.active_states()), meter);
    refine(iterate, options);
  };
  // A batch is copied several times on its way, which a dense class would not leave room for.
  const Communicator& communicator = system.communicator();
  const Count most_entries = (communicator.size() + 2) * options.tuning.batch_entries +
                             system.active_entries() / communicator.size() / rank_share;

  while (true) {
    const Index level = schedule.next_large_level();
    while (const auto batch = schedule.take_small(level)) {
      Count entries = 0;
      for (const SmallState& member : *batch)
        entries += system.equation().matrix.length(member.state);
      entries = communicator.sum(entries);
      if (!meter.allows(entries)) return;
      if (entries <= most_entries) {
        meter.add(entries);
        solve_small_classes(system, *batch, b, x, shares, meter, options);
      } else {
        Buffer<std::uint8_t> active(system.owned(), 0);
        for (const SmallState& member : *batch) active[member.state] = 1;
        solve_in_place(active);
      }
    }
    if (level == no_level) return;
    solve_in_place(schedule.take_large(level));
  }
}

}  // namespace valuerank
