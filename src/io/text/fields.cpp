#include "io/text/fields.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "valuerank/base/parse.hpp"

namespace valuerank {
namespace {

constexpr auto absent = std::string_view::npos;

// As in 1,234 or 12,345, which may be a little over one or over a thousand.
bool may_group_thousands(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4;
}

}  // namespace

bool Fields::take_quoted(std::string_view& text) {
  const std::size_t start = unquoted_.size();
  for (;;) {
    const std::size_t closing = text.find('"', 1);
    if (closing == absent) return false;
    unquoted_ += text.substr(1, closing - 1);
    text.remove_prefix(closing + 1);
    if (!text.starts_with('"')) break;
    unquoted_ += '"';
  }
  fields_.push_back(std::string_view(unquoted_).substr(start));
  return true;
}

bool Fields::try_split(std::string_view text) {
  const bool by_blanks = separator_ == blanks;
  const auto separates = [&](char c) { return by_blanks ? is_blank(c) : c == separator_; };
  const auto skip_padding = [&] {
    while (!text.empty() && is_blank(text[0]) && (by_blanks || text[0] != separator_)) {
      text.remove_prefix(1);
    }
  };
  fields_.clear();
  unquoted_.clear();
  // Fields point into it, so it must not move while they are added.
  unquoted_.reserve(text.size());
  for (skip_padding(); !text.empty(); skip_padding()) {
    if (text[0] == '"') {
      if (!take_quoted(text)) return false;
      if (!by_blanks) skip_padding();
      if (!text.empty() && !separates(text[0])) return false;
    } else {
      std::string_view field(text.begin(), std::ranges::find_if(text, separates));
      text.remove_prefix(field.size());
      while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
      fields_.push_back(field);
    }
    if (!text.empty()) text.remove_prefix(1);
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
  return true;
}

void Fields::split(const Line& line) {
  if (!try_split(line.text)) throw line.error("the quotes in this line do not match");
}

std::vector<std::size_t> Fields::named(std::initializer_list<std::string_view> names) const {
  std::vector<std::size_t> columns;
  for (std::size_t k = 0; k < size(); ++k) {
    std::string name = lower_case(fields_[k]);
    std::erase_if(name, [](unsigned char c) { return c == ' ' || std::ispunct(c) != 0; });
    if (std::ranges::find(names, name) != names.end()) columns.push_back(k);
  }
  return columns;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<double> to_number(std::string_view text, char decimal_mark) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = fast_float::from_chars_advanced(
      text.data(), end, number, fast_float::parse_options(fast_float::general, decimal_mark));
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

std::optional<std::int64_t> to_count(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : parse_exactly<std::int64_t>(text);
}

double number_field(const Line& line, std::string_view field, char decimal_mark,
                    std::string_view what) {
  const auto number = to_number(field, decimal_mark);
  if (number && !std::isnan(*number)) return *number;
  if (!number && to_number(field, decimal_mark == '.' ? ',' : '.')) {
    throw line.error(fmt::format(
        "the {} {} is ambiguous; write all numbers with a decimal point and no thousands separator",
        what, quote(field)));
  }
  throw line.error(fmt::format("the {} {} is not a number", what, quote(field)));
}

char find_decimal_mark(Lines lines, char separator, std::size_t column) {
  // Between commas, a decimal comma needs quotes.
  if (lines.rest().find(separator == ',' ? '"' : ',') == absent) return '.';
  Fields fields(separator);
  while (const auto line = lines.next()) {
    if (!fields.try_split(line->text) || column >= fields.size()) continue;
    const std::string_view field = fields[column];
    if (field.find(',') == absent || !to_number(field, ',')) continue;
    // Spreadsheets choose semicolons because the comma is their decimal mark.
    if (separator == ';' || !may_group_thousands(field)) return ',';
  }
  return '.';
}

}  // namespace valuerank
