#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace valuerank {

/// The number that `text` holds, if it holds nothing else and the number fits.
template <class Number>
std::optional<Number> parse_exactly(std::string_view text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

}  // namespace valuerank
