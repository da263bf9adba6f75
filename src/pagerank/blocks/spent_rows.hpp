#pragma once

#include <array>

#include "valuerank/model/chain.hpp"

namespace valuerank {

/// Gives back the memory under a chain's rows once their class has been copied out, so that most of
/// the model is never held twice while it is solved. The other rows stay as they were.
class SpentRows {
 public:
  /// The rows that are spent are lost to `chain`, which must outlive this.
  explicit SpentRows(Chain& chain) : graph_(chain.transitions()) {}

  /// Collective. Spends the rows of a class if they hold most of the entries, which only one can,
  /// and returns whether it has. No row can then be read until `restore_others`. `class_of` must
  /// last as long as this is used.
  bool spend(std::span<const Index> class_of, Index chosen);
  void restore_others();

  [[nodiscard]] bool contains(Index row) const {
    return !class_of_.empty() && class_of_[row] == spent_class_;
  }

 private:
  // Calls `visit(begin, end)` for the entries of each row that is not spent.
  template <class Visit>
  void for_each_other(const RowsView& rows, Visit visit) const;

  const Graph& graph_;
  std::span<const Index> class_of_;
  Index spent_class_ = 0;
  std::array<SparseRows, 2> others_;  // Their local and remote entries, without offsets.
};

}  // namespace valuerank
