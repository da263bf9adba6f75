#pragma once

#include <vector>

#include "valuerank/base/index.hpp"

namespace valuerank {

enum class Direction { forward, backward };

/// The order of a sweep, and where each value stands in the sweep's work vector.
///
/// A rank's states are cut into blocks, and the blocks into stages, of which all ranks have the
/// same number. A stage's values travel while the next is swept, so another rank's state counts as
/// coming earlier or later only if its stage is `lag` or more away.
///
/// The work vector holds the owned states, then the ghosts of the backward sweep by stage, then
/// those of the forward sweep, each group padded to whole blocks.
class SweepPlan {
 public:
  static constexpr int lag = 2;

  /// Consecutive ghosts with one owner and one stage.
  struct GhostRun {
    Index first, end;
    int stage;
  };

  /// `stage_starts` are blocks, with the number of blocks last. `runs` cover the ghosts in order.
  SweepPlan(int block_bits, std::vector<Index> stage_starts, std::vector<GhostRun> runs);

  [[nodiscard]] int block_bits() const { return block_bits_; }
  [[nodiscard]] int stages() const { return static_cast<int>(stage_starts_.size()) - 1; }
  [[nodiscard]] Index first_block(int stage) const { return stage_starts_[stage]; }
  [[nodiscard]] Index owned_blocks() const { return stage_starts_.back(); }
  [[nodiscard]] Index all_blocks() const { return first_ghost_block(Direction::forward, stages()); }
  [[nodiscard]] Count start_of(Index block) const { return Count{block} << block_bits_; }

  [[nodiscard]] Index first_ghost_block(Direction direction, int stage) const {
    return owned_blocks() + ghost_starts_[stage] +
           (direction == Direction::forward ? ghost_starts_.back() : 0);
  }

  [[nodiscard]] const std::vector<GhostRun>& runs() const { return runs_; }
  [[nodiscard]] std::size_t run_of(Index ghost) const {
    std::size_t run = first_run_near_[ghost >> near_bits];
    while (runs_[run].end <= ghost) ++run;
    return run;
  }
  /// Where the first ghost of a run stands in the work vector.
  [[nodiscard]] Count place_of(std::size_t run, Direction direction) const {
    return start_of(first_ghost_block(direction, runs_[run].stage)) + place_in_stage_[run];
  }

 private:
  static constexpr int near_bits = 8;

  int block_bits_;
  std::vector<Index> stage_starts_;
  std::vector<GhostRun> runs_;
  std::vector<Index> place_in_stage_;
  std::vector<Index> ghost_starts_;
  std::vector<Index> first_run_near_;
};

}  // namespace valuerank
