#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/text/lines.hpp"
#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A file, plain or compressed, that all ranks read together.
class TextFile {
 public:
  /// This many bytes past the end of a block of lines may be read, and mean nothing.
  static constexpr std::size_t padding = 8;

  /// Collective.
  TextFile(const Communicator& communicator, std::string path);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// The first MiB of the content, which every rank holds. Headers must lie within it.
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] Lines head_lines() const { return {path_, head().substr(0, head_lines_end_), 1}; }
  /// The error for a head that holds no `wanted`.
  [[nodiscard]] Error lacks(std::string_view wanted) const;

  /// Collective. Deals out the lines from `first_line` on, in rounds. In each round every rank
  /// calls `take` on one block of lines, possibly empty, and the blocks follow each other in rank
  /// order. So `take` may communicate, and must agree on its errors.
  void for_each_block(Count first_line, const std::function<void(Lines&)>& take) const;

  /// Collective. The result of `parse(*this)`, which does not communicate and may throw.
  template <class Parse>
  auto agreed(Parse parse) const {
    std::optional<decltype(parse(*this))> result;
    communicator_.agree([&] { result = parse(*this); });
    return std::move(result).value();
  }

 private:
  void open();

  Communicator communicator_;
  std::string path_;
  std::string head_;
  std::size_t head_lines_end_ = 0;
  struct {
    bool plain = false;
    bool fits_in_head = false;
    Count start = 0;  ///< Past any byte-order mark.
    Count size = 0;
  } layout_;
};

}  // namespace valuerank
