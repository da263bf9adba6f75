#include "valuerank/kernels/tiles.hpp"

#include <cstdlib>

namespace valuerank {
namespace {

// Adds weight·value_of(k) to each entry's target. A row's entries are adjacent and each addition
// would wait for the last, so four distant parts of the tile advance together.
template <class Real, class ValueOf>
void add_in_any_order(std::span<const TileEntry<Real>> entries, Real* target, ValueOf value_of) {
  constexpr std::size_t parts = 4;
  const auto add = [&](std::size_t k) {
    target[entries[k].target] += entries[k].weight * value_of(k);
  };
  const std::size_t part = entries.size() / parts;
  for (std::size_t k = 0; k < part; ++k) {
    for (std::size_t p = 0; p < parts; ++p) add(p * part + k);
  }
  for (std::size_t k = parts * part; k < entries.size(); ++k) add(k);
}

template <class Real>
void add_in_order(std::span<const TileEntry<Real>> entries, Real* x) {
  if (entries.empty()) return;
  const auto rows =
      static_cast<std::size_t>(std::abs(entries.back().target - entries.front().target)) + 1;
  // Summing a row in a register costs a mispredicted branch, which short rows do not repay.
  if (entries.size() < 3 * rows) {
    for (const TileEntry<Real>& entry : entries) x[entry.target] += entry.weight * x[entry.source];
    return;
  }
  std::uint16_t row = entries.front().target;
  Real sum = x[row];
  for (const TileEntry<Real>& entry : entries) {
    if (entry.target != row) {
      x[row] = sum;
      row = entry.target;
      sum = x[row];
    }
    sum += entry.weight * x[entry.source];
  }
  x[row] = sum;
}

}  // namespace

template <class Real>
void Tiles<Real>::add(Tile<Real> tile) {
  if (tile.access == Tile<Real>::Access::binned) {
    tile.first_message = message_count_;
    message_count_ += static_cast<Count>(tile.entries.size());
    readers_[tile.source_block].push_back(tiles_.size());
  }
  tiles_.push_back(tile);
}

template <class Real>
void Tiles<Real>::publish(Index source_block, const Real* x, Real* messages) const {
  const Real* source = x + start_of(source_block);
  for (const std::size_t reader : readers_[source_block]) {
    Real* message = messages + tiles_[reader].first_message;
    for (const TileEntry<Real>& entry : tiles_[reader].entries) *message++ = source[entry.source];
  }
}

template <class Real>
void Tiles<Real>::collect(Index target_block, const Real* own_values, const Real* messages,
                          Real* x) const {
  Real* target = x + start_of(target_block);
  for (const Tile<Real>& tile : of_target(target_block)) {
    const std::span entries = tile.entries;
    if (tile.access == Tile<Real>::Access::in_order) {
      add_in_order(entries, target);
    } else if (tile.access == Tile<Real>::Access::binned) {
      const Real* bin = messages + tile.first_message;
      add_in_any_order(entries, target, [=](std::size_t k) { return bin[k]; });
    } else {
      const Real* source =
          tile.source_block == target_block ? own_values : x + start_of(tile.source_block);
      add_in_any_order(entries, target, [=](std::size_t k) { return source[entries[k].source]; });
    }
  }
}

template class Tiles<float>;
template class Tiles<double>;

}  // namespace valuerank
