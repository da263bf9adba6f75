#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "valuerank/base/index.hpp"

namespace valuerank {

/// Bad input, as `path:line: cause`.
Error error_at(std::string_view path, Count line, std::string_view cause);

/// Text in quotes for a message, cut short if it is long.
std::string quote(std::string_view text);

/// A line that is not blank, without its end and its trailing blanks.
struct Line {
  std::string_view path;
  Count number = 0;
  std::string_view text;

  [[nodiscard]] Error error(std::string_view cause) const { return error_at(path, number, cause); }
  [[nodiscard]] bool is_comment() const {
    const char first = text[text.find_first_not_of(" \t")];
    return first == '#' || first == '%';
  }
};

/// A cursor over lines that each end in a newline.
class Lines {
 public:
  static constexpr std::size_t longest = 1U << 16U;

  Lines(std::string_view path, std::string_view text, Count first_number)
      : path_(path), rest_(text), number_(first_number) {}

  /// The next line that is not blank. Refuses one that is too long or is not text.
  std::optional<Line> next();
  /// The next line that is neither blank nor a comment.
  std::optional<Line> next_content();
  /// Passes over the lines before line `number`.
  void skip_to(Count number);

  /// For scanners that read the bytes themselves: what is left, and a way past its first line.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  void pass_line(std::size_t length) {
    rest_.remove_prefix(length);
    ++number_;
  }

 private:
  std::string_view path_;
  std::string_view rest_;
  Count number_;
};

}  // namespace valuerank
