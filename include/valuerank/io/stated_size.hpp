#pragma once

#include "valuerank/io/read_model.hpp"
#include "valuerank/model/memory_estimate.hpp"

namespace valuerank {

/// What a file tells of its size without being read.
struct StatedSize {
  /// Its `states` and `rows` are 0 where the format has no header.
  ModelSize size;
  std::string format;
  /// The transitions are the file's lines, as reckoned from a sample.
  bool sampled = false;
  /// They also count the other way, which may double them.
  bool mirrored = false;

  /// The size with the doubt taken one way or the other.
  [[nodiscard]] ModelSize at_least() const;
  [[nodiscard]] ModelSize at_most() const;
};

/// Collective. Nothing for a file that is small, that does not tell, or whose header is bad, which
/// is left for the reader to explain.
std::optional<StatedSize> stated_size(const Communicator& communicator, const std::string& path,
                                      const ReadOptions& options);

}  // namespace valuerank
