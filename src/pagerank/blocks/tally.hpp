#pragma once

#include <algorithm>
#include <array>

#include "pagerank/work_meter.hpp"
#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

/// Gathers how the classes have fared, each of which only some ranks know of.
class Tally {
 public:
  void note(const Outcome& outcome) {
    if (outcome.bound_kind == BoundKind::estimated) marks_[estimated] = 1;
    if (outcome.converged) return;
    marks_[failed] = 1;
    if (outcome.obstacle == Obstacle::work_limit) marks_[work_limit] = 1;
    if (outcome.obstacle == Obstacle::no_progress) marks_[no_progress] = 1;
  }

  /// Collective. The bound and the residual are left to the caller.
  [[nodiscard]] Outcome total(const Communicator& communicator, const WorkMeter& meter) const {
    std::array all = marks_;
    communicator.max_each<int>(all);
    Outcome outcome{.converged = all[failed] == 0, .work = meter.passes()};
    if (all[no_progress] != 0) outcome.obstacle = Obstacle::no_progress;
    if (all[work_limit] != 0) outcome.obstacle = Obstacle::work_limit;
    if (all[estimated] != 0) outcome.bound_kind = BoundKind::estimated;
    return outcome;
  }

 private:
  enum Mark { failed, work_limit, no_progress, estimated, marks };
  std::array<int, marks> marks_{};
};

}  // namespace valuerank
