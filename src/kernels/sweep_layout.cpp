#include "valuerank/kernels/sweep_layout.hpp"

#include "kernels/sweep_layout_builder.hpp"
#include "valuerank/kernels/vectors.hpp"

namespace valuerank {

template <class Real>
SweepLayout<Real>::SweepLayout(const Equation& equation, SweepPlan plan,
                               const std::vector<Index>& offsets, Count cached_length)
    : plan_(std::move(plan)),
      length_(static_cast<Index>(padded(equation.rows()))),
      inverse_pivots_(length_, 0),
      lower_{Tiles<Real>(plan_.block_bits()), Bins(plan_.block_bits(), plan_.all_blocks())},
      upper_(lower_),
      lagged_(lower_) {
  Builder(*this, equation, offsets, cached_length).build();
  messages_.resize(std::max(lower_.bins.message_count(), upper_.bins.message_count()));
  lagged_messages_.resize(lagged_.bins.message_count());
}

template <class Real>
void SweepLayout<Real>::Part::collect(Index block, const Real* own_values, const float* messages,
                                      Real* x) const {
  tiles.collect(block, own_values, x);
  if constexpr (std::is_same_v<Real, float>) bins.collect(block, messages, x);
}

template <class Real>
void SweepLayout<Real>::solve_triangle(Direction direction, Index block, Real* x) const {
  const bool forward = direction == Direction::forward;
  std::span entries = forward ? triangles_[block].lower : triangles_[block].upper;
  const std::span rows = long_rows_.of_block(block);
  const Index first = first_row(block);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const LongRows::Row& row = rows[forward ? k : rows.size() - 1 - k];
    const auto after = std::ranges::find_if(entries, [&](const TileEntry<Real>& entry) {
      return (first + entry.target > row.row) == forward;
    });
    add_in_order<Real>({entries.begin(), after}, x + first);
    entries = {after, entries.end()};
    if constexpr (std::is_same_v<Real, float>) {
      x[row.row] += long_rows_.product(row.half(direction), x);
    }
  }
  add_in_order(entries, x + first);
}

template <class Real>
void SweepLayout<Real>::solve(Direction direction, Index block, Real* x) {
  const bool forward = direction == Direction::forward;
  (forward ? lower_ : upper_).collect(block, nullptr, messages_.data(), x);
  solve_triangle(direction, block, x);
  if constexpr (std::is_same_v<Real, float>) {
    if (forward) {
      sweep_diagonals_forward(lower_diagonals_, first_row(block), first_row(block + 1), x);
    } else {
      sweep_diagonals_backward(upper_diagonals_, first_row(block), first_row(block + 1), x);
    }
  }
  publish(direction, block, x);
}

template <class Real>
void SweepLayout<Real>::ghosts_arrived(Direction direction, int stage, const Real* x) {
  const Index end = plan_.first_ghost_block(direction, stage + 1);
  for (Index block = plan_.first_ghost_block(direction, stage); block < end; ++block) {
    publish(direction, block, x);
  }
}

template <class Real>
void SweepLayout<Real>::add_lagged(Index block, const Real* own_values, Real* x) const {
  lagged_.collect(block, own_values, lagged_messages_.data(), x);
}

template <class Real>
void SweepLayout<Real>::lag_differences(int stage, Real* x) {
  const Index first = plan_.first_ghost_block(Direction::backward, stage);
  const Index end = plan_.first_ghost_block(Direction::backward, stage + 1);
  const Count distance = plan_.start_of(plan_.first_ghost_block(Direction::forward, stage) - first);
  for (Index block = first; block < end; ++block) {
    for (Count k = plan_.start_of(block); k < plan_.start_of(block + 1); ++k) {
      x[k] = x[k + distance] - x[k];
    }
    if constexpr (std::is_same_v<Real, float>) {
      lagged_.bins.publish(block, x, lagged_messages_.data());
    }
  }
}

template <class Real>
void SweepLayout<Real>::publish(Direction direction, Index block, const Real* x) {
  if constexpr (std::is_same_v<Real, float>) {
    if (direction == Direction::forward) {
      lower_.bins.publish(block, x, messages_.data());
    } else {
      upper_.bins.publish(block, x, messages_.data());
      lagged_.bins.publish(block, x, lagged_messages_.data());
    }
  }
}

template class SweepLayout<float>;
template class SweepLayout<double>;

}  // namespace valuerank
