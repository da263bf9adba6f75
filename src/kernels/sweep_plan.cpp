#include "valuerank/kernels/sweep_plan.hpp"

#include "valuerank/kernels/vectors.hpp"

namespace valuerank {

SweepPlan::SweepPlan(int block_bits, std::vector<Index> stage_starts, std::vector<GhostRun> runs)
    : block_bits_(block_bits),
      stage_starts_(std::move(stage_starts)),
      runs_(std::move(runs)),
      ghost_starts_{0} {
  std::vector<Index> stage_sizes(stages(), 0);
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    const GhostRun& ghosts = runs_[run];
    place_in_stage_.push_back(stage_sizes[ghosts.stage]);
    stage_sizes[ghosts.stage] += ghosts.end - ghosts.first;
    first_run_near_.resize(padded(ghosts.end, 1 << near_bits) >> near_bits,
                           static_cast<Index>(run));
  }
  for (const Index size : stage_sizes) {
    const auto blocks = static_cast<Index>(padded(size, start_of(1)) >> block_bits_);
    ghost_starts_.push_back(ghost_starts_.back() + blocks);
  }
}

}  // namespace valuerank
