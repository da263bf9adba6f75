#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "valuerank/kernels/sweep_layout.hpp"
#include "valuerank/kernels/vectors.hpp"

namespace valuerank {

/// Fills a layout one target block at a time, by a counting sort of the block's entries into bins.
/// There is a bin for each source block, and three more: see `bin_of_local`.
template <class Real>
class SweepLayout<Real>::Builder {
 public:
  Builder(SweepLayout& layout, const Equation& equation, const std::vector<Index>& offsets,
          Count cached_length)
      : layout_(layout),
        plan_(layout.plan_),
        equation_(equation),
        offsets_(offsets),
        cached_length_(cached_length),
        may_bin_(Count{equation.rows()} + (plan_.runs().empty() ? 0 : plan_.runs().back().end) >
                 cached_length),
        may_gather_(std::is_same_v<Real, float> &&
                    std::in_range<std::int32_t>(std::max(plan_.start_of(plan_.all_blocks()),
                                                         equation.matrix.entries() + simd_width))),
        own_lagged_bin_(plan_.all_blocks() + 1),
        self_loop_bin_(plan_.all_blocks() + 2),
        cursors_(self_loop_bin_ + 1, 0) {}

  void build() {
    make_diagonals();
    if (offsets_.empty()) layout_.earlier_entries_.assign(layout_.length_, 0);
    // Pages that stay untouched cost nothing.
    layout_.entries_.resize(equation_.matrix.entries() + prefetch_distance);
    for (Part* part : {&layout_.lower_, &layout_.upper_, &layout_.lagged_}) {
      if (may_bin_) part->bins.reserve(equation_.matrix.entries() / 4 * 5);
    }
    for (int stage = 0; stage < plan_.stages(); ++stage) {
      aim_ghosts(stage);
      for (Index block = plan_.first_block(stage); block < plan_.first_block(stage + 1); ++block) {
        add_block(stage, block);
      }
    }
  }

 private:
  static constexpr Index prefetch_distance = 16;

  // An entry of M that goes to a tile although the others of its row do not.
  struct Stray {
    Index bin, row;
    Count source;  // Its place in the work vector.
    double value;
  };
  // How the current stage reads a run of ghosts.
  struct Aim {
    Count shift;  // From a ghost to its place in the work vector.
    bool earlier, later;
  };

  void make_diagonals() {
    for (const Index offset : offsets_) {
      auto& side = offset < 0 ? layout_.lower_diagonals_ : layout_.upper_diagonals_;
      side.push_back({offset, Buffer<float>(layout_.length_, 0)});
      diagonal_weights_.push_back(side.back().weights.data());
      layout_.margin_ = std::max(layout_.margin_, padded(std::abs(offset)));
    }
    std::ranges::reverse(layout_.upper_diagonals_);
  }

  // L reads the forward sweep's copy of a ghost; U and E read the backward sweep's.
  void aim_ghosts(int stage) {
    aims_.clear();
    for (std::size_t run = 0; run < plan_.runs().size(); ++run) {
      const SweepPlan::GhostRun& ghosts = plan_.runs()[run];
      const bool earlier = ghosts.stage <= stage - SweepPlan::lag;
      const Count place = plan_.place_of(run, earlier ? Direction::forward : Direction::backward);
      aims_.push_back({place - ghosts.first, earlier, ghosts.stage >= stage + SweepPlan::lag});
    }
  }

  // Calls visit(bin, place of the source in the work vector, entry of M, its aim).
  template <class Visit>
  void for_each_remote(Index row, Visit visit) const {
    if (aims_.empty()) return;
    const RowsView& remote = equation_.matrix.remote;
    const int bits = plan_.block_bits();
    for (Index k = remote.offsets[row], stop = remote.offsets[row + 1]; k < stop; ++k) {
      const Aim aim = aims_[plan_.run_of(remote.columns[k])];
      const Count place = remote.columns[k] + aim.shift;
      visit(static_cast<Index>(place >> bits) + 1, place, remote.values[k], aim);
    }
  }

  // Bins after the row's own block are numbered one higher, which splits that block between L and U
  // without a branch.
  [[nodiscard]] Index bin_of_local(Index row, Index column) const {
    const Index bin = (column >> plan_.block_bits()) + static_cast<Index>(column > row);
    return column == row ? self_loop_bin_ : bin;
  }

  // A long row's sources must be found in the cache.
  [[nodiscard]] bool is_long(Index row) const {
    if (equation_.matrix.length(row) < LongRows::least_length || !may_gather_) return false;
    const std::span columns = equation_.matrix.local.columns_of(row);
    return !may_bin_ || (equation_.matrix.remote.length(row) == 0 &&
                         columns.back() - columns.front() <= cached_length_);
  }

  void count(Index bin) {
    if (cursors_[bin]++ == 0) [[unlikely]] {
      bins_.push_back(bin);
    }
  }

  void set_pivot(Index row, double pivot) {
    const double inverse_pivot = 1 / pivot;
    layout_.inverse_pivots_[row] = static_cast<Real>(inverse_pivot);
    scales_[row - first_] = equation_.factor * inverse_pivot;
  }

  void add_stray(const Stray& stray) {
    count(stray.bin);
    strays_.push_back(stray);
  }

  // Returns its number of entries in L.
  Index add_long_row(Index row) {
    earlier_remote_.clear();
    later_remote_.clear();
    for_each_remote(row, [&](Index bin, Count place, double value, Aim aim) {
      if (!aim.earlier && !aim.later) return add_stray({bin, row, place, value});
      (aim.earlier ? earlier_remote_ : later_remote_)
          .push_back({static_cast<std::int32_t>(place), value});
    });
    set_pivot(row, layout_.long_rows_.add(equation_, row, earlier_remote_, later_remote_));
    const LongRows::Half lower = layout_.long_rows_.last().lower;
    return lower.end - lower.begin;
  }

  // The same for a row that will go to tiles, whose entries it counts.
  Index add_tiled_row(Index row) {
    Index earlier = 0;
    set_pivot(row, equation_.pivot(row, [&](Index column) {
      count(bin_of_local(row, column));
      earlier += column < row ? 1 : 0;
    }));
    for_each_remote(row, [&](Index bin, Count, double, Aim aim) {
      count(bin);
      earlier += aim.earlier ? 1 : 0;
    });
    if (equation_.matrix.length(row) > 0) tiled_rows_.push_back(row);
    return earlier;
  }

  void add_banded_row(Index row) {
    const RowsView& local = equation_.matrix.local;
    set_pivot(row, equation_.pivot(row));
    const double scale = scales_[row - first_];
    std::size_t diagonal = 0;
    for (Index k = local.offsets[row]; k < local.offsets[row + 1]; ++k) {
      const Index column = local.columns[k];
      if (column == row) continue;
      while (offsets_[diagonal] < column - row && diagonal + 1 < offsets_.size()) ++diagonal;
      if (offsets_[diagonal] == column - row) {
        diagonal_weights_[diagonal][row] = static_cast<float>(scale * local.values[k]);
      } else {
        // Within a block the diagonals fix the order of work, so a stray entry there has to lag.
        const bool inside = column >> plan_.block_bits() == row >> plan_.block_bits();
        add_stray(
            {inside ? own_lagged_bin_ : bin_of_local(row, column), row, column, local.values[k]});
      }
    }
    for_each_remote(row, [&](Index bin, Count place, double value, Aim) {
      add_stray({bin, row, place, value});
    });
  }

  void add_block(int stage, Index block) {
    first_ = layout_.first_row(block);
    end_ = std::min(layout_.first_row(block + 1), equation_.rows());
    scales_.resize(end_ - first_);
    strays_.clear();
    tiled_rows_.clear();
    bins_.clear();
    for (Index row = first_; row < end_; ++row) {
      if (!equation_.is_active(row)) continue;
      if (offsets_.empty()) {
        layout_.earlier_entries_[row] =
            static_cast<Real>(is_long(row) ? add_long_row(row) : add_tiled_row(row));
      } else {
        add_banded_row(row);
      }
    }
    layout_.long_rows_.end_block();
    std::ranges::sort(bins_);
    Count next = used_;
    for (const Index bin : bins_) next += std::exchange(cursors_[bin], next);

    const auto store = [entries = layout_.entries_.data(), cursors = cursors_.data(),
                        scales = scales_.data(), first = first_, mask = plan_.start_of(1) - 1](
                           Index bin, Index row, Count source, double value) {
      TileEntry<Real>* entry = entries + cursors[bin]++;
      __builtin_prefetch(entry + prefetch_distance, 1);
      *entry = {static_cast<std::uint16_t>(row - first), static_cast<std::uint16_t>(source & mask),
                static_cast<Real>(scales[row - first] * value)};
    };
    const RowsView local = equation_.matrix.local;
    for (const Index row : tiled_rows_) {
      for (Index k = local.offsets[row], stop = local.offsets[row + 1]; k < stop; ++k) {
        store(bin_of_local(row, local.columns[k]), row, local.columns[k], local.values[k]);
      }
      for_each_remote(
          row, [&](Index bin, Count place, double value, Aim) { store(bin, row, place, value); });
    }
    for (const Stray& stray : strays_) store(stray.bin, stray.row, stray.source, stray.value);
    make_tiles(stage, block);
  }

  // Moves a tile down over those that were binned, whose room the next block takes again.
  std::span<TileEntry<Real>> keep(std::span<TileEntry<Real>> entries) {
    const auto kept = std::span(layout_.entries_).subspan(used_, entries.size());
    if (kept.data() != entries.data()) std::ranges::copy(entries, kept.begin());
    used_ += std::ssize(entries);
    return kept;
  }

  void add_tile(Part& part, Index source, std::span<TileEntry<Real>> entries) {
    if constexpr (std::is_same_v<Real, float>) {
      // Fetching a source block costs as much as sending messages for a third of its states.
      if (may_bin_ && std::ssize(entries) < plan_.start_of(1) / 3)
        return part.bins.add(source, entries);
    }
    part.tiles.add({keep(entries), source});
  }

  void make_tiles(int stage, Index block) {
    std::span<TileEntry<Real>> own_lower;
    std::span<TileEntry<Real>> own_upper;
    Count begin = used_;
    for (const Index bin : bins_) {
      const Count end = std::exchange(cursors_[bin], 0);
      const auto entries = std::span(layout_.entries_).subspan(begin, end - begin);
      begin = end;
      if (bin == block) {
        own_lower = keep(entries);
      } else if (bin == block + 1) {
        own_upper = keep(entries);
      } else if (bin == own_lagged_bin_) {
        layout_.lagged_.tiles.add({keep(entries), block});
      } else if (bin != self_loop_bin_) {
        const Index source = bin < block ? bin : bin - 1;
        Part& part = part_for(stage, block, source);
        if (&part == &layout_.lagged_) layout_.lagged_entries_ += std::ssize(entries);
        add_tile(part, source, entries);
      }
    }
    std::ranges::reverse(own_upper);
    layout_.triangles_.push_back({own_lower, own_upper});
    for (Part* part : {&layout_.lower_, &layout_.upper_, &layout_.lagged_}) {
      part->tiles.end_target_block();
      part->bins.end_target_block();
    }
  }

  Part& part_for(int stage, Index block, Index source) {
    if (source < plan_.owned_blocks()) return source < block ? layout_.lower_ : layout_.upper_;
    if (source >= plan_.first_ghost_block(Direction::forward, 0)) return layout_.lower_;
    const int later = std::min(stage + SweepPlan::lag, plan_.stages());
    return source >= plan_.first_ghost_block(Direction::backward, later) ? layout_.upper_
                                                                         : layout_.lagged_;
  }

  SweepLayout& layout_;
  const SweepPlan& plan_;
  const Equation equation_;
  const std::vector<Index>& offsets_;
  const Count cached_length_;
  const bool may_bin_, may_gather_;
  const Index own_lagged_bin_;
  const Index self_loop_bin_;

  std::vector<float*> diagonal_weights_;  // In the order of `offsets_`.
  std::vector<Aim> aims_;                 // By run.
  Count used_ = 0;                        // Entries that finished blocks hold.

  // Of the current block.
  Index first_ = 0, end_ = 0;
  std::vector<Index> tiled_rows_;
  std::vector<double> scales_;  // c/D
  std::vector<Stray> strays_;
  std::vector<LongRows::Remote> earlier_remote_, later_remote_;
  std::vector<Index> bins_;
  std::vector<Count> cursors_;
};

}  // namespace valuerank
