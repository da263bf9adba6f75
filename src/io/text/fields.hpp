#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/lines.hpp"

namespace valuerank {

/// The separator that stands for any run of spaces and tabs.
constexpr char blanks = ' ';

constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// The fields of one line, without their quotes and the blanks around them. Empty fields at the end
/// are dropped. They are valid until the next line is split.
class Fields {
 public:
  explicit Fields(char separator) : separator_(separator) {}
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;
  ~Fields() = default;

  /// False if the quotes do not match.
  bool try_split(std::string_view text);
  void split(const Line& line);

  [[nodiscard]] std::size_t size() const { return fields_.size(); }
  [[nodiscard]] bool empty() const { return fields_.empty(); }
  [[nodiscard]] std::string_view operator[](std::size_t k) const { return fields_[k]; }
  [[nodiscard]] const std::vector<std::string_view>& all() const { return fields_; }

  /// The columns of a header that have one of `names`, whatever their case and punctuation.
  [[nodiscard]] std::vector<std::size_t> named(std::initializer_list<std::string_view> names) const;

 private:
  bool take_quoted(std::string_view& text);

  char separator_;
  std::vector<std::string_view> fields_;
  std::string unquoted_;
};

std::string lower_case(std::string_view text);

/// The number, possibly infinite or NaN, that `text` holds if it holds nothing else.
std::optional<double> to_number(std::string_view text, char decimal_mark = '.');
/// The integer that `text` holds if it holds only digits, and fits.
std::optional<std::int64_t> to_count(std::string_view text);

/// The number in a field of `line`, which is refused under the name `what` if it is none or NaN.
double number_field(const Line& line, std::string_view field, char decimal_mark,
                    std::string_view what);

/// ',' if the numbers in `column` of `lines` show that the file has decimal commas, or else '.'.
char find_decimal_mark(Lines lines, char separator, std::size_t column);

}  // namespace valuerank
