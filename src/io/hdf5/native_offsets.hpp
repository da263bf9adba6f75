#pragma once

#include "io/hdf5/reader.hpp"
#include "io/hdf5/writer.hpp"

// A file counts rows and entries over all ranks, in 64 bits. Each rank counts its own as an Index.

namespace valuerank::hdf5 {

/// Collective. Writes the ranks' own offsets, joined.
void write_offsets(Writer& file, const Communicator& communicator, const char* name,
                   std::span<const Index> offsets);

/// Where the owned states' rows and entries lie in a native model.
struct Extent {
  Buffer<Count> choices;  ///< Empty in a chain.
  Count first_row = 0;
  Buffer<Count> offsets;

  /// Collective. Refuses offsets that fall.
  Extent(const Reader& file, bool is_mdp, const Partition& partition);

  [[nodiscard]] Count entries_before(Index i) const {
    return offsets[choices.empty() ? i : choices[i] - first_row] - offsets.front();
  }
};

/// A part of a file's offsets as a rank's own. Refuses too wide a part, calling it `what`.
Buffer<Index> counted_from_first(std::span<const Count> offsets, std::string_view what);

}  // namespace valuerank::hdf5
