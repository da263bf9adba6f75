#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include "io/text/fields.hpp"
#include "io/text/text_file.hpp"

namespace valuerank {

/// Where and how a file lists its entries, one to a line.
struct EntryLayout {
  Count first_line = 1;
  char separator = blanks;
  char decimal_mark = '.';
  std::size_t columns = 2;
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
};

/// The weight in a field of `line`. It is finite, and negative only if it will be `ignored`.
double weight_field(const Line& line, std::string_view field, char decimal_mark, bool ignored,
                    std::string_view what = "weight");

/// Collective. For each of a few `ids` the first line that has it in `column`, or 0.
std::vector<Count> first_lines_with(const TextFile& file, const EntryLayout& layout,
                                    std::size_t column, std::span<const std::string> ids);

/// Reads the lines that nearly all large files consist of, at several times the speed of Fields:
/// two plain numbers, then perhaps a weight, then perhaps whole numbers to ignore. It never refuses
/// a line; it leaves it to the reader's general code.
class EntryScanner {
 public:
  explicit EntryScanner(const EntryLayout& layout)
      : layout_(layout),
        applies_(layout.source == 0 && layout.target == 1 && layout.weight.value_or(2) == 2 &&
                 std::endian::native == std::endian::little) {}

  /// Calls `quick(from, to, weight)` for each such line of a TextFile's block. Calls
  /// `general(line)` where that returns false, and for all other lines but blank ones and comments.
  template <class Quick, class General>
  void scan(Lines& lines, Quick quick, General general) const {
    while (!lines.rest().empty()) {
      std::int64_t from = 0;
      std::int64_t to = 0;
      double weight = 1;
      const std::size_t length = applies_ ? scan_line(lines.rest(), from, to, weight) : 0;
      if (length > 0 && length <= Lines::longest && quick(from, to, weight)) {
        lines.pass_line(length);
      } else if (const auto line = lines.next_content()) {
        general(*line);
      }
    }
  }

 private:
  // Eight digits at a time, so that a number's length costs no mispredicted branch.
  static bool scan_id(const char*& next, std::int64_t& id) {
    static_assert(TextFile::padding >= sizeof(std::uint64_t));
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    constexpr int most_digits = 18;
    std::uint64_t word = 0;
    std::memcpy(&word, next, sizeof(word));
    word ^= '0' * each_byte;
    const std::uint64_t not_digits = (word | (word + 6 * each_byte)) & 0xF0 * each_byte;
    int digits = std::countr_zero(not_digits) / 8;
    if (digits == 0 || (*next == '0' && digits > 1)) return false;
    word <<= 64 - 8 * digits;
    word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFF;
    word = (word * 10000 + (word >> 32U)) & 0xFFFFFFFF;
    for (next += digits; '0' <= *next && *next <= '9'; ++next) {
      if (++digits > most_digits) return false;
      word = word * 10 + (*next - '0');
    }
    id = static_cast<std::int64_t>(word);
    return true;
  }

  static void skip_blanks(const char*& next) {
    while (is_blank(*next)) ++next;
  }

  bool scan_separator(const char*& next) const {
    if (layout_.separator == blanks ? !is_blank(*next) : *next != layout_.separator) return false;
    skip_blanks(++next);
    return true;
  }

  // The length of the first line with its newline, or 0 if it is not of the plain kind.
  std::size_t scan_line(std::string_view text, std::int64_t& from, std::int64_t& to,
                        double& weight) const {
    const char* next = text.data();
    skip_blanks(next);
    if (!scan_id(next, from) || !scan_separator(next) || !scan_id(next, to)) return 0;
    if (layout_.weight) {
      if (!scan_separator(next)) return 0;
      const auto parsed = fast_float::from_chars_advanced(
          next, text.data() + text.size(), weight,
          fast_float::parse_options(fast_float::chars_format::general, layout_.decimal_mark));
      const bool valid = weight > 0 ? weight <= std::numeric_limits<double>::max()
                                    : weight == 0 && parsed.ptr - next < 4;
      if (parsed.ec != std::errc() || !valid) return 0;
      next = parsed.ptr;
    }
    for (std::size_t column = layout_.weight ? 3 : 2; column < layout_.columns; ++column) {
      std::int64_t ignored = 0;
      if (!scan_separator(next) || !scan_id(next, ignored)) return 0;
    }
    while (is_blank(*next) || *next == '\r') ++next;
    return *next == '\n' ? next + 1 - text.data() : 0;
  }

  EntryLayout layout_;
  bool applies_;
};

}  // namespace valuerank
