#include "io/text/lines.hpp"

#include <algorithm>

namespace valuerank {

Error error_at(std::string_view path, Count line, std::string_view cause) {
  return {Fault::bad_input, fmt::format("{}:{}: {}", path, line, cause), line};
}

std::string quote(std::string_view text) {
  constexpr std::size_t most_shown = 60;
  std::string shown(text.substr(0, most_shown));
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > most_shown ? "..." : "");
}

std::optional<Line> Lines::next() {
  constexpr auto absent = std::string_view::npos;
  while (!rest_.empty()) {
    const std::string_view whole = rest_.substr(0, rest_.find('\n'));
    const Line line{path_, number_, whole.substr(0, whole.find_last_not_of(" \t\r") + 1)};
    pass_line(whole.size() + 1);
    // How much of an overlong line was read depends on the ranks, so only its start may matter.
    const std::string_view start = line.text.substr(0, longest);
    if (start.find('\0') != absent) {
      throw line.error("this is not text but binary data or UTF-16; save it as UTF-8");
    }
    if (start.find('\r') != absent) {
      throw line.error("a carriage return stands within the line; end lines with LF or CR LF");
    }
    if (whole.size() > longest) {
      throw line.error(fmt::format("the line is longer than the limit of {} bytes", longest));
    }
    if (!line.text.empty()) return line;
  }
  return std::nullopt;
}

std::optional<Line> Lines::next_content() {
  auto line = next();
  while (line && line->is_comment()) line = next();
  return line;
}

void Lines::skip_to(Count number) {
  while (number_ < number && !rest_.empty()) pass_line(rest_.find('\n') + 1);
}

}  // namespace valuerank
