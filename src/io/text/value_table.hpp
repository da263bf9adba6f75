#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "io/text/text_file.hpp"

namespace valuerank {

/// Where a CSV table has its states and one column of numbers.
struct ValueTable {
  Count first_line = 1;
  char separator = ',';
  char decimal_mark = '.';
  std::size_t columns = 2;
  std::size_t state = 0;
  std::optional<std::size_t> next_state = {};
  std::size_t value = 1;
  bool has_header = false;
  bool has_comments = false;  ///< Among its rows.
};

/// The columns to look for.
struct WantedColumns {
  std::string_view value_name;
  bool per_transition = false;
  std::initializer_list<std::string_view> refused;
};

/// Finds the columns by the table's header, or takes them in order if it has none. The header may
/// stand under a title, and may have other columns unless they are refused.
ValueTable find_value_table(const TextFile& file, const WantedColumns& wanted);

/// The id that a cell stands for. An apostrophe before = + - @ or ' only keeps a spreadsheet from
/// taking the name for a formula.
std::string_view id_in_cell(std::string_view cell);

}  // namespace valuerank
