#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "pagerank/system.hpp"
#include "pagerank/work_meter.hpp"
#include "valuerank/classes/classes.hpp"

namespace valuerank {

/// The arrays, of one entry per owned state, that go with the classes to where they are solved.
struct ClassFields {
  std::vector<std::span<const double>> inputs;
  std::vector<std::span<double>> outputs;
  /// A class needs the first so many outputs of the states that it leads to.
  std::size_t carried = 0;
};

/// An owned state of a class that one rank will solve.
struct SmallState {
  Index state;
  Index level;
  Index class_key;  ///< Shared by the states of a class, and negative if there is only one.
  int home;         ///< The rank that solves its class.
};

/// The order in which classes are solved: each after those that it leads to. Classes that are a
/// fair share of a rank's states are solved by all ranks together, and the others by one rank each.
class ClassSchedule {
 public:
  /// States whose class has the size 0 are left out.
  ClassSchedule(const System& system, const Classes& classes, const Tuning& tuning);

  /// Collective. `small` gets batches of classes, where whatever a class leads to is solved or has
  /// the same home. `large` gets a mark on the states of classes of one level. Returns false where
  /// it has stopped at the work limit.
  bool run(WorkMeter& meter, const std::function<void(std::span<const SmallState>)>& small,
           const std::function<void(Buffer<std::uint8_t>)>& large);

 private:
  // A state of a small class, ordered as the classes are solved.
  struct Member {
    Index level;
    Index class_key;
    Index state;

    auto operator<=>(const Member&) const = default;
  };

  [[nodiscard]] Index next_large_level() const;
  Buffer<std::uint8_t> take_large(Index level);
  std::optional<std::vector<SmallState>> take_small(Index last_level);
  Buffer<std::uint8_t> take_last_class(std::vector<SmallState>& batch) const;
  [[nodiscard]] const Member* after(Count entries) const;
  [[nodiscard]] Count entries_of(std::span<const SmallState> batch) const;

  const System& system_;
  const Communicator& communicator_;
  Count batch_entries_;
  Buffer<Index> large_level_;  // Of the states of large classes that are still to be solved.
  Buffer<Member> small_;
  std::size_t next_ = 0;
  int narrow_batches_ = 0;
};

}  // namespace valuerank
