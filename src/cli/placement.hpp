#pragma once

#include <list>

#include "cli/summary.hpp"
#include "valuerank/model/sticky_walk.hpp"
#include "valuerank/parallel/renumbering.hpp"

namespace valuerank {

/// Where the states are. Files are read and written under `original()` and `ids()`, whatever
/// `--partition` says. The solvers work under `partition()`, so what they get passes through
/// `apply`, and what they give through `undo`.
class Placement : public Renumbering {
 public:
  /// Collective. `ids` are under the original partition.
  Placement(Renumbering renumbering, StateIds ids);

  [[nodiscard]] const StateIds& ids() const { return ids_; }
  /// For the solvers' messages.
  [[nodiscard]] const StateIds& solver_ids() const { return solver_ids_ ? *solver_ids_ : ids_; }

 private:
  StateIds ids_;
  std::optional<StateIds> solver_ids_;
};

// These are collective, and place the states as `--partition` asks.

/// Takes the ids out of `model`. Its rows are still to be moved.
Placement place_states(Model& model, const Arguments& arguments, Summary& summary);
/// Moves the whole walk.
Placement place_states(StickyWalk& walk, const Arguments& arguments, Summary& summary);

/// A solver's columns as they would be without a renumbering: in the original order, and with the
/// classes numbered in the order of their first states. Columns of ids are passed on as they are.
class OriginalColumns {
 public:
  /// Collective. The arrays of `columns` must outlive it.
  OriginalColumns(const Renumbering& renumbering, std::vector<Column> columns);

  [[nodiscard]] const std::vector<Column>& get() const { return columns_; }

 private:
  void renumber_classes(const Partition& partition, Column& classes);

  std::vector<Column> columns_;
  std::list<std::variant<Buffer<double>, Buffer<Index>>> arrays_;
};

}  // namespace valuerank
