#pragma once

#include "io/text/text_file.hpp"

namespace valuerank {

/// What the banner and the size line of a Matrix Market file say.
struct MatrixMarketHeader {
  bool array = false;
  bool pattern = false;
  bool symmetric = false;
  Index states = 0;
  Count entries = 0;
  Line size_line;

  /// Refuses a file that has not as many entries as it promises.
  void check_entries(Count listed) const;
};

MatrixMarketHeader parse_matrix_market_header(const TextFile& file);

}  // namespace valuerank
