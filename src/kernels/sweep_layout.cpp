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
      lower_(plan_.block_bits(), plan_.all_blocks()),
      upper_(lower_),
      lagged_(lower_) {
  Builder(*this, equation, offsets, cached_length).build();
  messages_.resize(std::max(lower_.message_count(), upper_.message_count()));
  lagged_messages_.resize(lagged_.message_count());
}

template <class Real>
Buffer<Real> SweepLayout<Real>::earlier_entries() const {
  Buffer<Real> counts(length_, 0);
  for (Index block = 0; block < plan_.owned_blocks(); ++block) {
    Real* block_counts = counts.data() + first_row(block);
    for (const Tile<Real>& tile : lower_.of_target(block)) {
      for (const TileEntry<Real>& entry : tile.entries) ++block_counts[entry.target];
    }
  }
  return counts;
}

template <class Real>
void SweepLayout<Real>::solve(Direction direction, Index block, Real* x) {
  const bool forward = direction == Direction::forward;
  (forward ? lower_ : upper_).collect(block, nullptr, messages_.data(), x);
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
void SweepLayout<Real>::publish(Direction direction, Index block, const Real* x) {
  if (direction == Direction::forward) {
    lower_.publish(block, x, messages_.data());
  } else {
    upper_.publish(block, x, messages_.data());
    lagged_.publish(block, x, lagged_messages_.data());
  }
}

template class SweepLayout<float>;
template class SweepLayout<double>;

}  // namespace valuerank
