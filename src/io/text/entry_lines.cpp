#include "io/text/entry_lines.hpp"

#include <cmath>

namespace valuerank {

double weight_field(const Line& line, std::string_view field, char decimal_mark, bool ignored) {
  const double weight = number_field(line, field, decimal_mark, "weight");
  if (std::isinf(weight)) throw line.error(fmt::format("the weight {} is infinite", quote(field)));
  if (weight < 0 && !ignored) {
    throw line.error(fmt::format("the weight {} is negative", quote(field)));
  }
  return weight;
}

std::optional<Count> first_line_with(const TextFile& file, const EntryLayout& layout,
                                     std::size_t column, std::string_view id) {
  constexpr Count none = std::numeric_limits<Count>::max();
  Count first = none;
  Fields fields(layout.separator);
  file.for_each_block(layout.first_line, [&](Lines& lines) {
    file.communicator().agree([&] {
      while (first == none) {
        const auto line = lines.next_content();
        if (!line) return;
        if (line->text.find(id) == std::string_view::npos) continue;
        fields.split(*line);
        if (column < fields.size() && fields[column] == id) first = line->number;
      }
    });
  });
  first = file.communicator().min(first);
  return first == none ? std::nullopt : std::optional(first);
}

}  // namespace valuerank
