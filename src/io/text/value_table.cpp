#include "io/text/value_table.hpp"

#include <array>
#include <cctype>

#include "io/text/fields.hpp"

namespace valuerank {
namespace {

constexpr std::array separators{'\t', ';', ',', blanks};

std::size_t column_count(const WantedColumns& wanted) { return wanted.per_transition ? 3 : 2; }

std::optional<ValueTable> as_header(const Line& line, const WantedColumns& wanted) {
  // NumPy writes its header as a comment.
  const std::string_view text = line.text.substr(line.text.starts_with('#') ? 1 : 0);
  for (const char separator : separators) {
    // With blanks between the columns, a title such as "Reward per state" would pass for a header.
    Fields names(separator);
    if (!names.try_split(text) || (separator == blanks && names.size() > column_count(wanted)))
      continue;
    const auto states = names.named({"state", "node", "stateid", "nodeid"});
    const auto next_states = names.named({"nextstate"});
    const auto values = names.named({wanted.value_name});
    if (states.empty() || values.empty() || (wanted.per_transition && next_states.empty()))
      continue;
    if (states.size() > 1 || values.size() > 1 || next_states.size() > 1) {
      throw line.error(fmt::format("the header has more than one column of states or of {}s",
                                   wanted.value_name));
    }
    if (const auto columns = names.named(wanted.refused); !columns.empty()) {
      throw line.error(fmt::format("the column {} is not supported: give one {} per {}",
                                   quote(names[columns[0]]), wanted.value_name,
                                   wanted.per_transition ? "transition" : "state"));
    }
    ValueTable table{line.number + 1, separator, '.', names.size(), states[0], {}, values[0], true};
    if (wanted.per_transition) table.next_state = next_states[0];
    return table;
  }
  return std::nullopt;
}

std::optional<ValueTable> as_first_row(const Line& line, const WantedColumns& wanted) {
  const std::size_t last = column_count(wanted) - 1;
  for (const char separator : separators) {
    Fields cells(separator);
    if (cells.try_split(line.text) && cells.size() == last + 1 &&
        (to_number(cells[last]) || to_number(cells[last], ','))) {
      ValueTable table{line.number, separator, '.', last + 1, 0, {}, last};
      if (wanted.per_transition) table.next_state = 1;
      return table;
    }
  }
  return std::nullopt;
}

bool is_empty_row(const Line& line) {
  return line.text.find_first_not_of(",; \t\"") == std::string_view::npos;
}

}  // namespace

ValueTable find_value_table(const TextFile& file, const WantedColumns& wanted) {
  constexpr int most_title_lines = 32;
  Lines lines = file.head_lines();
  std::optional<ValueTable> table;
  std::optional<Line> first;
  for (int k = 0; k <= most_title_lines && !table; ++k) {
    const auto line = lines.next();
    if (!line) break;
    table = as_header(*line, wanted);
    // A row of numbers is no title, and must not be passed over.
    const auto row = as_first_row(*line, wanted);
    const bool is_comment = line->is_comment() && (!row || row->separator == blanks);
    if (!first && !is_comment && !is_empty_row(*line)) first = line;
    if (row && std::isdigit(static_cast<unsigned char>(line->text[0])) != 0) break;
  }
  if (!table && !first) throw file.lacks("rows");
  if (!table) table = as_first_row(*first, wanted);
  if (!table) {
    throw first->error(
        fmt::format("expected the header 'state,{0}{1}', or a {2} and its {1}, but found {3}",
                    wanted.per_transition ? "next_state," : "", wanted.value_name,
                    wanted.per_transition ? "pair of states" : "state", quote(first->text)));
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
