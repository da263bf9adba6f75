#pragma once

#include "valuerank/pagerank/options.hpp"

namespace valuerank {

/// Collective. Lets a checkpoint save, or stop the solve, after so many more passes.
void attend_to(Checkpoint& checkpoint, double passes);

/// Counts the matrix entries that the solvers have read, against a limit. All ranks that solve one
/// system hold the same count, so they stop together.
class WorkMeter {
 public:
  WorkMeter(Count entries_per_pass, const SolverOptions& options)
      : entries_per_pass_(static_cast<double>(entries_per_pass)),
        limit_(options.max_work),
        progress_(options.progress),
        trace_(options.trace),
        checkpoint_(options.checkpoint) {}

  /// Collective over the ranks that solve the system.
  void add(Count entries) {
    entries_ += entries;
    if (checkpoint_ != nullptr)
      attend_to(*checkpoint_, static_cast<double>(entries) / entries_per_pass_);
  }
  void set_checkpoint(Checkpoint* checkpoint) { checkpoint_ = checkpoint; }
  [[nodiscard]] Checkpoint* checkpoint() const { return checkpoint_; }
  void set_limit(double passes) { limit_ = passes; }
  [[nodiscard]] Count entries() const { return entries_; }
  [[nodiscard]] double passes() const { return static_cast<double>(entries_) / entries_per_pass_; }
  [[nodiscard]] double limit() const { return limit_; }
  [[nodiscard]] bool allows(Count more) const {
    return static_cast<double>(entries_ + more) / entries_per_pass_ <= limit_;
  }

  void report(double error) const {
    if (progress_) progress_({passes(), error});
  }

 private:
  friend class Tracer;
  friend class Untraced;

  double entries_per_pass_;
  double limit_;
  Count entries_ = 0;
  const std::function<void(const Progress&)>& progress_;
  Trace* trace_;
  Checkpoint* checkpoint_;
  std::optional<double> traced_before_;  // The work of the trace's earlier solves.
  int tracers_ = 0;
};

/// While it lives, solves on this meter leave no points in the trace.
class Untraced {
 public:
  explicit Untraced(WorkMeter& meter) : meter_(meter) { ++meter_.tracers_; }
  Untraced(const Untraced&) = delete;
  Untraced& operator=(const Untraced&) = delete;
  ~Untraced() { --meter_.tracers_; }

 private:
  WorkMeter& meter_;
};

/// The options for a solve that only serves another, and so takes the fastest way.
inline SolverOptions automatic_like(const SolverOptions& options) {
  SolverOptions tuned;
  tuned.checkpoint = options.checkpoint;
  tuned.tuning = options.tuning;
  return tuned;
}

}  // namespace valuerank
