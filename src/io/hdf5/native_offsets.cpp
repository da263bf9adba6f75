#include "io/hdf5/native_offsets.hpp"

#include <algorithm>

#include "io/hdf5/native_layout.hpp"

namespace valuerank::hdf5 {
namespace {

// Collective. The offsets [first, first + count], which must not fall.
Buffer<Count> read_offsets(const Communicator& communicator, const Reader& file, const char* name,
                           Count first, Count count) {
  Buffer<Count> offsets;
  file.read_whole(name, [&](const Dataset& dataset) {
    offsets.resize(count + 1);
    // The first is also the last of the rank before, which counts it in the checksum.
    const int shared = communicator.rank() > 0 ? 1 : 0;
    file.dataset(name).read_into(first, std::span(offsets).first(shared));
    dataset.read_into(first + shared, std::span(offsets).subspan(shared));
    if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
      dataset.refuse(first + (fall - offsets.begin()),
                     fmt::format("the offsets fall from {} to {}", fall[-1], fall[0]));
    }
  });
  return offsets;
}

}  // namespace

void write_offsets(Writer& file, const Communicator& communicator, const char* name,
                   std::span<const Index> offsets) {
  const Count earlier = communicator.sum_before(offsets.back());
  if (communicator.rank() > 0) offsets = offsets.subspan(1);
  file.write<Count>(name, std::ssize(offsets), [&](auto put) {
    for (const Index offset : offsets) put(earlier + offset);
  });
}

Extent::Extent(const Reader& file, bool is_mdp, const Partition& partition)
    : first_row(partition.first()) {
  const Communicator& communicator = partition.communicator();
  Count end_row = partition.end();
  if (is_mdp) {
    choices = read_offsets(communicator, file, native::choices, first_row, partition.owned());
    first_row = choices.front();
    end_row = choices.back();
  }
  offsets = read_offsets(communicator, file, native::offsets, first_row, end_row - first_row);
}

Buffer<Index> counted_from_first(std::span<const Count> offsets, std::string_view what) {
  checked_cast<Index>(offsets.back() - offsets.front(), what);
  Buffer<Index> own(offsets.size());
  std::ranges::transform(offsets, own.begin(), [&](Count offset) {
    return static_cast<Index>(offset - offsets.front());
  });
  return own;
}

}  // namespace valuerank::hdf5
