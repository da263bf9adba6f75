#pragma once

#include <algorithm>
#include <chrono>
#include <span>
#include <vector>

namespace valuerank {

struct TracePoint {
  double work;        ///< Passes over the transitions, the paper's normalised iterations.
  double seconds;     ///< Since the trace began, less the time that tracing took.
  double residual;    ///< In the l1 norm.
  double mean_value;  ///< Over the states.
};

/// The course of a solve, or of several in a row, whose work then adds up. Its clock starts with
/// it. The solvers leave the same points on every rank.
class Trace {
 public:
  [[nodiscard]] std::span<const TracePoint> points() const { return points_; }

  /// Keeps the last point for good, and returns its work, from which the next solve counts on.
  double carry_on() {
    last_is_spare_ = false;
    due_at_ = points_.empty() ? 0 : points_.back().work;
    return due_at_;
  }

  /// Points are due about twice a pass, and in a long run some 900 times per tenfold work.
  [[nodiscard]] bool due(double work) const { return work >= due_at_; }

  /// Adds the point `measure(seconds)`, with the clock stopped meanwhile. One that is not due
  /// stays only while it is the last.
  template <class Measure>
  void record(Measure measure) {
    const Clock::time_point stopped = Clock::now();
    const TracePoint point = measure(std::chrono::duration<double>(stopped - start_).count());
    if (last_is_spare_) points_.pop_back();
    points_.push_back(point);
    last_is_spare_ = !due(point.work);
    if (!last_is_spare_) due_at_ = point.work + std::max(0.4, point.work / 400);
    start_ += Clock::now() - stopped;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  std::vector<TracePoint> points_;
  double due_at_ = 0;
  bool last_is_spare_ = false;
};

}  // namespace valuerank
