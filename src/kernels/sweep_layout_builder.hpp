#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "kernels/counting_sort.hpp"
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
        sort_(self_loop_bin_ + 1) {}

  void build() {
    make_diagonals();
    if (offsets_.empty()) layout_.earlier_entries_.assign(layout_.length_, 0);
    reserve();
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
  struct RowRange {
    Index first, end;
  };

  // Pages that stay untouched cost only addresses, which `ulimit -v` may limit.
  void reserve() {
    const SplitRows& matrix = equation_.matrix;
    layout_.entries_.resize(matrix.entries() + 2 * fullest_block() + prefetch_distance);
    if (!may_bin_) return;
    const Count remote = matrix.remote.entries();
    const Count off_diagonals = remote + matrix.local.entries() / (offsets_.empty() ? 1 : 8);
    layout_.lower_.bins.reserve(off_diagonals / 4 * 5);
    layout_.upper_.bins.reserve(off_diagonals / 4 * 5);
    layout_.lagged_.bins.reserve(remote / 4 * 5);
  }

  // Its number of local entries.
  [[nodiscard]] Count fullest_block() const {
    const auto start = [&](Index block) {
      return equation_.matrix.local.offsets[std::min(layout_.first_row(block), equation_.rows())];
    };
    Index most = 0;
    for (Index block = 0; block < plan_.owned_blocks(); ++block) {
      most = std::max(most, start(block + 1) - start(block));
    }
    return most;
  }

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
  void for_each_remote(RowRange rows, Visit visit) const {
    if (aims_.empty()) return;
    const RowsView& remote = equation_.matrix.remote;
    const int bits = plan_.block_bits();
    for (Index k = remote.offsets[rows.first], stop = remote.offsets[rows.end]; k < stop; ++k) {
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

  void set_pivot(Index row, double pivot) {
    const double inverse_pivot = 1 / pivot;
    layout_.inverse_pivots_[row] = static_cast<Real>(inverse_pivot);
    scales_[row - first_] = equation_.factor * inverse_pivot;
  }

  void add_stray(const Stray& stray) {
    sort_.count(stray.bin);
    strays_.push_back(stray);
  }

  void add_long_row(Index row) {
    earlier_remote_.clear();
    later_remote_.clear();
    for_each_remote({row, row + 1}, [&](Index bin, Count place, double value, Aim aim) {
      if (!aim.earlier && !aim.later) return add_stray({bin, row, place, value});
      (aim.earlier ? earlier_remote_ : later_remote_)
          .push_back({static_cast<std::int32_t>(place), value});
    });
    set_pivot(row, layout_.long_rows_.add(equation_, row, earlier_remote_, later_remote_));
    const LongRows::Half lower = layout_.long_rows_.last().lower;
    layout_.earlier_entries_[row] = static_cast<Real>(lower.end - lower.begin);
  }

  // This pays no heed to where a row ends, which is several times as fast. So each of the three
  // bins for the block's own states gets room for them all.
  void count_tiled(Index block) {
    const RowsView local = equation_.matrix.local;
    const int bits = plan_.block_bits();
    Count* counts = sort_.counts();
    for (const RowRange rows : tiled_rows_) {
      for (Index k = local.offsets[rows.first], stop = local.offsets[rows.end]; k < stop; ++k) {
        const Index source = local.columns[k] >> bits;
        ++counts[source + static_cast<Index>(source > block)];
      }
      for_each_remote(rows, [counts](Index bin, Count, double, Aim) { ++counts[bin]; });
    }
    counts[block + 1] = counts[self_loop_bin_] = counts[block];
  }

  template <class Store>
  [[gnu::noinline]] void store_tiled(RowRange rows, Store store) {
    const RowsView local = equation_.matrix.local;
    for (Index row = rows.first; row < rows.end; ++row) {
      __builtin_prefetch(local.values.data() + local.offsets[row] + 256);
      set_pivot(row, equation_.pivot(row));
      Index earlier = 0;
      for (Index k = local.offsets[row], stop = local.offsets[row + 1]; k < stop; ++k) {
        const Index column = local.columns[k];
        store(bin_of_local(row, column), row, column, local.values[k]);
        earlier += column < row ? 1 : 0;
      }
      for_each_remote({row, row + 1}, [&](Index bin, Count place, double value, Aim aim) {
        store(bin, row, place, value);
        earlier += aim.earlier ? 1 : 0;
      });
      layout_.earlier_entries_[row] = static_cast<Real>(earlier);
    }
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
    for_each_remote({row, row + 1}, [&](Index bin, Count place, double value, Aim) {
      add_stray({bin, row, place, value});
    });
  }

  void add_block(int stage, Index block) {
    first_ = layout_.first_row(block);
    end_ = std::min(layout_.first_row(block + 1), equation_.rows());
    scales_.resize(end_ - first_);
    strays_.clear();
    tiled_rows_.clear();
    for (Index row = first_; row < end_; ++row) {
      if (!equation_.is_active(row)) continue;
      if (!offsets_.empty()) {
        add_banded_row(row);
      } else if (is_long(row)) {
        add_long_row(row);
      } else if (!tiled_rows_.empty() && tiled_rows_.back().end == row) {
        ++tiled_rows_.back().end;
      } else {
        tiled_rows_.push_back({row, row + 1});
      }
    }
    layout_.long_rows_.end_block();
    if (!tiled_rows_.empty()) count_tiled(block);
    sort_.lay_out(used_);

    const auto store = [entries = layout_.entries_.data(), cursors = sort_.cursors(),
                        scales = scales_.data(), first = first_, mask = plan_.start_of(1) - 1](
                           Index bin, Index row, Count source, double value) {
      TileEntry<Real>* entry = entries + cursors[bin]++;
      __builtin_prefetch(entry + prefetch_distance, 1);
      *entry = {static_cast<std::uint16_t>(row - first), static_cast<std::uint16_t>(source & mask),
                static_cast<Real>(scales[row - first] * value)};
    };
    for (const RowRange rows : tiled_rows_) store_tiled(rows, store);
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
      // Fetching a source block costs about as much as a message for each of its states.
      if (may_bin_ && std::ssize(entries) < plan_.start_of(1)) {
        return part.bins.add(source, entries);
      }
    }
    part.tiles.add({keep(entries), source});
  }

  void make_tiles(int stage, Index block) {
    std::span<TileEntry<Real>> own_lower;
    std::span<TileEntry<Real>> own_upper;
    sort_.hand_over(std::span(layout_.entries_),
                    [&](Index bin, std::span<TileEntry<Real>> entries) {
                      if (bin == block) {
                        own_lower = keep(entries);
                      } else if (bin == block + 1) {
                        own_upper = keep(entries);
                      } else if (bin == own_lagged_bin_) {
                        layout_.lagged_.tiles.add({keep(entries), block});
                      } else if (bin != self_loop_bin_) {
                        const Index source = bin < block ? bin : bin - 1;
                        Part& part = part_for(stage, block, source);
                        if (&part == &layout_.lagged_)
                          layout_.lagged_entries_ += std::ssize(entries);
                        add_tile(part, source, entries);
                      }
                    });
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
  std::vector<RowRange> tiled_rows_;
  std::vector<double> scales_;  // c/D
  std::vector<Stray> strays_;
  std::vector<LongRows::Remote> earlier_remote_, later_remote_;
  CountingSort sort_;
};

}  // namespace valuerank
