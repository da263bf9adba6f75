#pragma once

#include <vector>

#include "valuerank/kernels/bins.hpp"
#include "valuerank/kernels/diagonals.hpp"
#include "valuerank/kernels/equation.hpp"
#include "valuerank/kernels/long_rows.hpp"
#include "valuerank/kernels/sweep_plan.hpp"
#include "valuerank/kernels/tiles.hpp"

namespace valuerank {

/// One rank's part of the splitting I - c·M = D·(I - L - U - E), stored for fast sweeps. D is the
/// diagonal. L reads the states that a plan puts earlier and U those that it puts later. E is the
/// rest, which must make do with lagged values.
///
/// A sweep works in place on a vector laid out by the plan, with `margin()` finite numbers beyond
/// either end.
template <class Real>
class SweepLayout {
 public:
  /// `offsets` are kept as dense diagonals, and sparse tiles are binned once the states and ghosts
  /// number more than `cached_length`. Both hold in single precision only.
  SweepLayout(const Equation& equation, SweepPlan plan, const std::vector<Index>& offsets,
              Count cached_length);
  // The tiles point into the entries.
  SweepLayout(const SweepLayout&) = delete;
  SweepLayout& operator=(const SweepLayout&) = delete;

  [[nodiscard]] const SweepPlan& plan() const { return plan_; }
  [[nodiscard]] Count margin() const { return margin_; }
  /// The length of a vector over the owned states, with its padding.
  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] Index first_row(Index block) const {
    return static_cast<Index>(std::min<Count>(plan_.start_of(block), length_));
  }
  /// 1/D, and 0 where a state is not active.
  [[nodiscard]] std::span<const Real> inverse_pivots() const { return inverse_pivots_; }
  /// The number of entries in E that read ghosts.
  [[nodiscard]] Count lagged_entries() const { return lagged_entries_; }
  /// Hands over the number of entries that each row has in L. Empty where diagonals are kept.
  Buffer<Real> take_earlier_entries() { return std::move(earlier_entries_); }

  /// A block's share of x = (I - L)⁻¹·x going forward, or of x = (I - U)⁻¹·x going backward.
  void solve(Direction direction, Index block, Real* x);
  /// To be called once the ghosts of a stage are in x.
  void ghosts_arrived(Direction direction, int stage, const Real* x);
  /// Adds a block's share of E·t to x, where t is the result of the last backward sweep. The
  /// block's own part of t is at `own_values`.
  void add_lagged(Index block, const Real* own_values, Real* x) const;
  /// Takes the backward sweep's ghosts of a stage from the forward sweep's, which have just
  /// arrived. `add_lagged` then reads the differences.
  void lag_differences(int stage, Real* x);

 private:
  class Builder;

  /// A block's entries from itself, in the order of each sweep.
  struct Triangles {
    std::span<const TileEntry<Real>> lower, upper;
  };

  /// What L, U or E holds outside the diagonals, the long rows and the triangles.
  struct Part {
    Tiles<Real> tiles;
    Bins bins;

    void collect(Index block, const Real* own_values, const float* messages, Real* x) const;
  };

  void solve_triangle(Direction direction, Index block, Real* x) const;
  void publish(Direction direction, Index block, const Real* x);

  SweepPlan plan_;
  Index length_;
  Count margin_ = 0;
  Count lagged_entries_ = 0;
  Buffer<Real> inverse_pivots_;
  std::vector<Diagonal> lower_diagonals_, upper_diagonals_;
  Buffer<TileEntry<Real>> entries_;
  Buffer<Real> earlier_entries_;
  LongRows long_rows_;
  std::vector<Triangles> triangles_;
  Part lower_, upper_, lagged_;
  Buffer<float> messages_;  // Shared by L and U, whose sweeps alternate.
  Buffer<float> lagged_messages_;
};

}  // namespace valuerank
