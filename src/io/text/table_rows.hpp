#pragma once

#include <functional>
#include <span>
#include <string>

#include "io/text/value_table.hpp"
#include "valuerank/parallel/partition.hpp"

namespace valuerank {

/// What a column of numbers is called, and what it may hold.
struct NumberColumn {
  std::string_view name;
  bool may_be_negative;
  bool may_be_infinite;
  bool may_stand_alone = true;  ///< Whether it can be the second of only two, which need no header.
};

struct TableRow {
  Index state;
  Index next_state;  ///< The state again, in a table without such a column.
  double value;
  Count line;
  bool is_mirror;  ///< Whether it is the reverse of what its line says.
};

/// How the rows of a table reach their states.
struct RowReader {
  NumberColumn column;
  /// Collective. As `StateLookup::find`.
  std::function<Buffer<Index>(std::span<const std::string>)> find_states;
  /// Called on the rank that owns the row's state, in the file's order. To refuse the row it
  /// returns what is wrong with that state or transition, such as "is listed twice".
  std::function<std::string_view(const TableRow&)> take;
  /// Whether each transition is also taken in reverse.
  bool mirrored = false;
};

/// Collective. Reads all rows and returns their number, or refuses the first faulty line.
Count read_rows(const TextFile& file, const ValueTable& table, const Partition& partition,
                const RowReader& reader);

std::string no_state(std::string_view id);

}  // namespace valuerank
