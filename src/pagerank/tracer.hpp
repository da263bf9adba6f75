#pragma once

#include <functional>
#include <span>

#include "pagerank/system.hpp"
#include "pagerank/work_meter.hpp"

namespace valuerank {

/// Whether a system is a small class that one rank has taken aside to solve alone.
inline bool taken_aside(const System& system) {
  return system.communicator().handle() == Communicator::self().handle();
}

/// Records the solve of one right-hand side in the meter's trace. It does nothing where there is no
/// trace, for a system taken aside, and for a solve that serves another on the same meter.
class Tracer {
 public:
  using Complete = std::function<void(std::span<double> x)>;

  Tracer(const System& system, std::span<const double> b, WorkMeter& meter);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() { --meter_.tracers_; }

  /// Joins the meter to the trace. Returns false if that was done before.
  bool begin();
  [[nodiscard]] bool due() const;
  /// Collective. Of all states, also where only some are active. It costs no work and no time.
  void record(std::span<const double> x, const Complete& complete = {}) const;

 private:
  [[nodiscard]] double work() const { return meter_.traced_before_.value_or(0) + meter_.passes(); }

  const System& system_;
  std::span<const double> b_;
  WorkMeter& meter_;
  Trace* trace_;
};

}  // namespace valuerank
