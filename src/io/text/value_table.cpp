#include "io/text/value_table.hpp"

#include <array>
#include <cctype>

#include "io/text/fields.hpp"

namespace valuerank {
namespace {

constexpr std::array separators{'\t', ';', ',', blanks};

std::optional<ValueTable> as_header(const Line& line, std::string_view value_name,
                                    std::initializer_list<std::string_view> refused) {
  // NumPy writes its header as a comment.
  const std::string_view text = line.text.substr(line.text.starts_with('#') ? 1 : 0);
  for (const char separator : separators) {
    // With blanks between the columns, a title such as "Reward per state" would pass for a header.
    Fields names(separator);
    if (!names.try_split(text) || (separator == blanks && names.size() > 2)) continue;
    const auto states = names.named({"state", "node", "stateid", "nodeid"});
    const auto values = names.named({value_name});
    if (states.empty() || values.empty()) continue;
    if (states.size() > 1 || values.size() > 1) {
      throw line.error(
          fmt::format("the header has more than one column of states or of {}s", value_name));
    }
    if (const auto columns = names.named(refused); !columns.empty()) {
      throw line.error(fmt::format("the column {} is not supported: give one {} per state",
                                   quote(names[columns[0]]), value_name));
    }
    return ValueTable{line.number + 1, separator, '.', names.size(), states[0], values[0]};
  }
  return std::nullopt;
}

std::optional<ValueTable> as_first_row(const Line& line) {
  for (const char separator : separators) {
    Fields cells(separator);
    if (cells.try_split(line.text) && cells.size() == 2 &&
        (to_number(cells[1]) || to_number(cells[1], ','))) {
      return ValueTable{line.number, separator};
    }
  }
  return std::nullopt;
}

bool is_empty_row(const Line& line) {
  return line.text.find_first_not_of(",; \t\"") == std::string_view::npos;
}

}  // namespace

ValueTable find_value_table(const TextFile& file, std::string_view value_name,
                            std::initializer_list<std::string_view> refused) {
  constexpr int most_title_lines = 32;
  Lines lines = file.head_lines();
  std::optional<ValueTable> table;
  std::optional<Line> first;
  for (int k = 0; k <= most_title_lines && !table; ++k) {
    const auto line = lines.next();
    if (!line) break;
    table = as_header(*line, value_name, refused);
    // A row of numbers is no title, and must not be passed over.
    const auto row = as_first_row(*line);
    const bool is_comment = line->is_comment() && (!row || row->separator == blanks);
    if (!first && !is_comment && !is_empty_row(*line)) first = line;
    if (row && std::isdigit(static_cast<unsigned char>(line->text[0])) != 0) break;
  }
  if (!table && !first) throw file.lacks("rows");
  if (!table) table = as_first_row(*first);
  if (!table) {
    throw first->error(
        fmt::format("expected the header 'state,{0}', or a state and its {0}, but found {1}",
                    value_name, quote(first->text)));
  }
  lines = file.head_lines();
  lines.skip_to(table->first_line);
  table->decimal_mark = find_decimal_mark(lines, table->separator, table->value);
  return *table;
}

std::string_view id_in_cell(std::string_view cell) {
  const bool guarded = cell.size() > 1 && cell[0] == '\'' &&
                       std::string_view("=+-@'").find(cell[1]) != std::string_view::npos;
  return cell.substr(guarded ? 1 : 0);
}

}  // namespace valuerank
