#pragma once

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

/// The course of a solve. Its clock starts with it.
class Trace {
 public:
  [[nodiscard]] std::span<const TracePoint> points() const { return points_; }

  void add(double work, double residual, double mean_value) {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    points_.push_back({work, elapsed.count(), residual, mean_value});
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  std::vector<TracePoint> points_;
};

}  // namespace valuerank
