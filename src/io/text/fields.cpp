#include "io/text/fields.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>

namespace valuerank {
namespace {

constexpr auto absent = std::string_view::npos;

// The length of the field at the start of `text`, eight bytes at a time.
std::size_t length_before(char separator, std::string_view text) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const char other = separator == blanks ? '\t' : separator;
  std::size_t length = 0;
  for (; std::endian::native == std::endian::little && length + 8 <= text.size(); length += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &text[length], sizeof(word));
    const auto first_match = [word](char letter) {
      const std::uint64_t differences = word ^ (each_byte * static_cast<unsigned char>(letter));
      return (differences - each_byte) & ~differences & (0x80 * each_byte);
    };
    const std::uint64_t found = first_match(separator) | first_match(other);
    if (found != 0) return length + std::countr_zero(found) / 8;
  }
  while (length < text.size() && text[length] != separator && text[length] != other) ++length;
  return length;
}

[[gnu::always_inline]] inline std::optional<double> to_decimal(std::string_view text,
                                                               char decimal_mark) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = fast_float::from_chars_advanced(
      text.data(), end, number,
      fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  // Beyond the range of doubles the number is 0 or infinite, which later versions also flag.
  if (parsed.ec == std::errc::invalid_argument || parsed.ptr != end) return std::nullopt;
  return number;
}

// Exact exports have numerators and denominators of hundreds of digits.
std::optional<double> to_fraction(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const std::size_t slash = text.find('/');
  std::array parts{text.substr(0, slash), text.substr(slash + 1)};
  if (!is_digits(parts[0]) || !is_digits(parts[1])) return std::nullopt;
  constexpr std::size_t exact_digits = 15;
  constexpr std::size_t leading_digits = 30;
  std::array<long double, 2> leading{};
  std::array<long double, 2> cut_digits{};
  for (const std::size_t k : {0, 1}) {
    parts[k].remove_prefix(std::min(parts[k].find_first_not_of('0'), parts[k].size()));
    for (const char digit : parts[k].substr(0, leading_digits)) {
      leading[k] = 10 * leading[k] + (digit - '0');
    }
    cut_digits[k] = parts[k].size() - std::min(parts[k].size(), leading_digits);
  }
  const double size = std::max(parts[0].size(), parts[1].size()) <= exact_digits
                          ? static_cast<double>(leading[0]) / static_cast<double>(leading[1])
                          : static_cast<double>(leading[0] / leading[1] *
                                                std::pow(10.0L, cut_digits[0] - cut_digits[1]));
  return negative ? -size : size;
}

// As a spreadsheet shows them: 1,234.5 or 1.234,5 or 1 234. A lone mark could be the decimal one,
// so that needs a real decimal mark beside it, or a second group.
std::optional<double> to_grouped(std::string_view text, char decimal_mark) {
  const std::size_t start = text.starts_with('-') ? 1 : 0;
  const std::size_t first = text.find_first_not_of("0123456789", start);
  if (first == absent || first == start || first > start + 3 || text[start] == '0') return {};
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  for (const std::string_view mark :
       std::array<std::string_view, 5>{other_mark, " ", "'", "\u00A0", "\u202F"}) {
    std::string plain(text.substr(0, first));
    std::string_view rest = text.substr(first);
    while (rest.starts_with(mark) && rest.size() >= mark.size() + 3 &&
           is_digits(rest.substr(mark.size(), 3))) {
      plain += rest.substr(mark.size(), 3);
      rest.remove_prefix(mark.size() + 3);
    }
    const bool clear = plain.size() > first + (mark == other_mark && rest.empty() ? 3 : 0);
    if (clear && (rest.empty() || rest[0] == decimal_mark))
      return to_decimal(plain.append(rest), decimal_mark);
  }
  return {};
}

}  // namespace

bool may_group_thousands(std::string_view number, char mark) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t place = number.find(mark);
  return place >= 1 && place <= 3 && number[0] != '0' && number.size() == place + 4;
}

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
  if (unquoted_.capacity() < text.size()) unquoted_.reserve(text.size());
  for (skip_padding(); !text.empty(); skip_padding()) {
    if (text[0] == '"') {
      if (!take_quoted(text)) return false;
      if (!by_blanks) skip_padding();
      if (!text.empty() && !separates(text[0])) return false;
    } else {
      std::string_view field = text.substr(0, length_before(separator_, text));
      text.remove_prefix(field.size());
      while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
      fields_.emplace_back(field.data(), field.size());
    }
    if (!text.empty()) text.remove_prefix(1);
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
  return true;
}

void Fields::split(const Line& line) {
  if (!try_split(line.text)) throw line.error("the quotes in this line do not match");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<double> to_number(std::string_view text, char decimal_mark) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto number = to_decimal(text, decimal_mark)) return number;
  if (constexpr std::string_view minus = "\u2212"; text.starts_with(minus)) {
    const std::string_view size = text.substr(minus.size());
    return is_digits(size.substr(0, 1)) ? to_number('-' + std::string(size), decimal_mark)
                                        : std::nullopt;
  }
  if (text.find('/') != absent) return to_fraction(text);
  if (!text.ends_with('%')) return to_grouped(text, decimal_mark);
  return to_decimal(std::string(trimmed(text.substr(0, text.size() - 1))) + "e-2", decimal_mark);
}

std::vector<Count> counts_in(const Fields& fields) {
  std::vector<Count> counts;
  for (const std::string_view field : fields.all()) {
    if (!is_digits(field)) return {};
    counts.push_back(to_count(field).value_or(std::numeric_limits<Count>::max()));
  }
  return counts;
}

double number_field(const Line& line, std::string_view field, char decimal_mark,
                    std::string_view what) {
  if (const auto plain = to_decimal(field, decimal_mark); plain && !std::isnan(*plain))
    return *plain;
  const auto number = to_number(field, decimal_mark);
  if (number && !std::isnan(*number)) return *number;
  if (field.empty())
    throw line.error(fmt::format("the {} is missing; write 0 if that is meant", what));
  if (!number && to_number(field, decimal_mark == '.' ? ',' : '.')) {
    throw line.error(fmt::format(
        "the {} {} is ambiguous; write all numbers with a decimal point and no thousands separator",
        what, quote(field)));
  }
  throw line.error(fmt::format("the {} {} is not a number", what, quote(field)));
}

char find_decimal_mark(Lines lines, char separator,
                       std::initializer_list<std::optional<std::size_t>> columns) {
  // Between commas, a decimal comma needs quotes.
  if (separator != ';' && lines.rest().find(separator == ',' ? '"' : ',') == absent) return '.';
  Fields fields(separator);
  bool has_doubtful_point = false;
  bool has_decimal_point = false;
  while (const auto line = lines.next_readable()) {
    if (!fields.try_split(line->text)) continue;
    for (const std::optional<std::size_t> column : columns) {
      const std::string_view field = column ? fields.at(*column) : "";
      // Spreadsheets choose semicolons because the comma is their decimal mark.
      if (field.find(',') != absent && to_number(field, ',') &&
          (separator == ';' || !may_group_thousands(field)))
        return ',';
      if (field.find('.') == absent) continue;
      (may_group_thousands(field, '.') ? has_doubtful_point : has_decimal_point) = true;
    }
  }
  // So there 1.200 alone is refused as ambiguous.
  return separator == ';' && has_doubtful_point && !has_decimal_point ? ',' : '.';
}

}  // namespace valuerank
