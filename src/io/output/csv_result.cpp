#include "io/output/csv_result.hpp"

#include <array>
#include <charconv>

#include "io/output/pending_file.hpp"

namespace valuerank::io {
namespace {

// With the fewest digits that read back as the same number.
template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_name(std::string& text, std::string_view name) {
  // Besides commas: what readers trim, or take for another separator or for a comment.
  const bool quoted = name.empty() || name.find_first_of(",\"\r\n\t ;#%") != std::string_view::npos;
  if (quoted) text += '"';
  // A spreadsheet would run these as formulas. An apostrophe gets one too, so that it reads back.
  if (name.find_first_of("=+-@'") == 0) text += '\'';
  for (const char letter : name) text.append(letter == '"' ? 2 : 1, letter);
  if (quoted) text += '"';
}

// Calls `take(text)` with this rank's part of the file, a piece at a time.
void format_part(const Partition& partition, const StateIds& ids, std::span<const Column> columns,
                 const std::function<void(std::string_view)>& take) {
  constexpr std::size_t piece = 1 << 20;
  std::string text;
  if (partition.communicator().rank() == 0) {
    text = "state";
    for (const Column& column : columns) text += ',' + column.name;
    text += '\n';
  }
  for (Index i = 0; i < partition.owned(); ++i) {
    if (ids.named()) {
      append_name(text, ids.name(i));
    } else {
      append_number(text, ids.number(i));
    }
    for (const Column& column : columns) {
      text += ',';
      std::visit([&](auto values) { append_number(text, values[i]); }, column.values);
    }
    text += '\n';
    if (text.size() >= piece) {
      take(text);
      text.clear();
    }
  }
  take(text);
}

}  // namespace

void write_csv_result(const std::string& path, const Partition& partition, const StateIds& ids,
                      std::span<const Column> columns) {
  const Communicator& communicator = partition.communicator();
  PendingFile file(communicator, path);
  // A rank's part starts where the earlier ones end. Formatting twice spares holding the text.
  Count length = 0;
  communicator.agree([&] {
    if (communicator.rank() == communicator.size() - 1) return;
    format_part(partition, ids, columns,
                [&](std::string_view text) { length += std::ssize(text); });
  });
  Count offset = communicator.sum_before(length);
  communicator.agree([&] {
    format_part(partition, ids, columns, [&](std::string_view text) {
      file.write_at(offset, text);
      offset += std::ssize(text);
    });
  });
  file.commit();
}

}  // namespace valuerank::io
