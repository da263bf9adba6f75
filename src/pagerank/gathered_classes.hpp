#pragma once

#include "pagerank/class_schedule.hpp"

namespace valuerank {

/// The small classes that one rank solves in a batch, with their fields. Rows are the gathered
/// states. Places are those, followed by the other states that they lead to.
class GatheredClasses {
 public:
  /// Collective. Sends each class to its home.
  GatheredClasses(const System& system, std::span<const SmallState> batch,
                  const ClassFields& fields);

  /// Collective. Calls `solve_class(rows, meter)` in order of level, on this rank alone, and then
  /// brings the outputs back to their owners.
  void solve(WorkMeter& meter,
             const std::function<void(std::span<const Index>, WorkMeter&)>& solve_class);

  [[nodiscard]] std::span<const double> input(std::size_t field) const { return inputs_[field]; }
  [[nodiscard]] std::span<double> output(std::size_t field) { return outputs_[field]; }

  /// For a row of the class being solved, calls inside(number in the class, weight) or
  /// outside(place, weight) for each entry, in ascending order of state.
  template <class Inside, class Outside>
  void split_row(Index row, Inside inside, Outside outside) const {
    for (Count k = starts_[row]; k < starts_[row + 1]; ++k) {
      const Entry& entry = entries_[k];
      if (const Index number = number_in_class_[entry.column]; number != elsewhere) {
        inside(number, entry.weight);
      } else {
        outside(entry.column, entry.weight);
      }
    }
  }

 private:
  static constexpr Index elsewhere = -1;

  struct Row {
    Index state;  // Global.
    Index level, class_key;
    Index length;
  };
  struct Entry {
    Index column;  // Global on the way, and then a place.
    double weight;
  };

  void resolve_columns();

  const Partition& partition_;
  const ClassFields& fields_;
  std::vector<Index> sent_;  // The owned states, in order of home.
  std::vector<Count> sent_by_home_, rows_by_owner_;
  Buffer<Row> rows_;  // In ascending order of state within each class.
  Buffer<Entry> entries_;
  std::vector<Count> starts_;
  std::vector<Buffer<double>> inputs_, outputs_;
  std::vector<Index> number_in_class_;
};

}  // namespace valuerank
