// Recognises formats that have no reader here, and that could pass for an edge list.

#include <algorithm>

#include "io/text/text_formats.hpp"

namespace valuerank {
namespace {

std::string first_content(const TextFile& file) {
  const auto line = file.head_lines().next_content();
  return line ? lower_case(line->text) : "";
}

}  // namespace

bool is_petsc_binary(const TextFile& file) {
  // A matrix's class number, 1211216, as a big-endian integer of 32 or of 64 bits.
  constexpr std::string_view wide("\0\0\0\0\0\x12\x7B\x50", 8);
  return file.head().starts_with(wide) || file.head().starts_with(wide.substr(4));
}

bool is_git_lfs_pointer(const TextFile& file) {
  return file.head().starts_with("version https://git-lfs.");
}

bool is_drn(const TextFile& file) {
  Lines lines = file.head_lines();
  auto line = lines.next();
  while (line && line->text.starts_with("//")) line = lines.next();
  return line && line->text.starts_with("@type:");
}

bool is_storm(const TextFile& file) {
  const std::string kind = first_content(file);
  return kind == "dtmc" || kind == "mdp" || kind == "ctmc" || kind == "ma";
}

// A line of counts, and then rows that have more fields than it.
bool is_prism(const TextFile& file) {
  Lines lines = file.head_lines();
  const auto first = lines.next_content();
  const auto second = lines.next_content();
  Fields counts(blanks);
  Fields row(blanks);
  if (!second || !counts.try_split(first->text) || !row.try_split(second->text)) return false;
  const auto is_count = [](std::string_view field) { return to_count(field).has_value(); };
  return (counts.size() == 2 || counts.size() == 3) && row.size() > counts.size() &&
         std::ranges::all_of(counts.all(), is_count) && !file.head().starts_with('%');
}

bool is_transition_table(const TextFile& file) {
  constexpr int most_title_lines = 8;
  Lines lines = file.head_lines();
  for (int k = 0; k <= most_title_lines; ++k) {
    const auto line = lines.next_content();
    if (!line) break;
    for (const char separator : {',', ';', '\t', blanks}) {
      Fields header(separator);
      if (header.try_split(line->text) && header.size() >= 3 && !header.named({"state"}).empty() &&
          !header.named({"nextstate", "probability"}).empty()) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace valuerank
