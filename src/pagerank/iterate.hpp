#pragma once

#include <optional>
#include <span>

#include "pagerank/certificate.hpp"
#include "pagerank/system.hpp"
#include "pagerank/tracer.hpp"
#include "pagerank/work_meter.hpp"

namespace valuerank {

/// An approximate solution x of x = b + c·M·x, with its true residual and certificate, which are
/// recomputed when they are asked for after x has changed.
class Iterate {
 public:
  Iterate(const System& system, std::span<const double> b, std::span<double> x, const Goal& goal,
          WorkMeter& meter)
      : system_(system), b_(b), x_(x), goal_(goal), meter_(meter), tracer_(system, b, meter) {}

  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] std::span<const double> b() const { return b_; }
  [[nodiscard]] std::span<const double> x() const { return x_; }
  [[nodiscard]] const Goal& goal() const { return goal_; }
  [[nodiscard]] WorkMeter& meter() const { return meter_; }

  /// Collective.
  const Certificate& certificate();

  /// Collective. Hands over x, to be changed, and its residual, to be used up.
  struct Loan {
    std::span<double> x;
    Buffer<double> residual;
    Certificate certificate;
  };
  Loan borrow();

  /// Whether the work limit leaves room for so many passes, and one more to certify their result.
  [[nodiscard]] bool affords(int passes) const {
    return meter_.allows((passes + 1) * system_.active_entries());
  }
  void count_pass() const { meter_.add(system_.active_entries()); }
  /// Tells the user of a residual norm that a solver has reached since it borrowed x.
  void report(double norm) const { meter_.report(norm * error_per_norm_); }
  /// Collective. Records x in the trace, if there is one and a point is due. A solver that holds
  /// part of its progress outside x passes a function that adds it to a copy.
  void trace(const Tracer::Complete& complete = {}) {
    if (tracer_.due()) tracer_.record(x_, complete);
  }

 private:
  const System& system_;
  std::span<const double> b_;
  std::span<double> x_;
  Goal goal_;
  WorkMeter& meter_;
  Tracer tracer_;
  Buffer<double> residual_;
  std::optional<Certificate> certificate_;
  double error_per_norm_ = 1;
};

}  // namespace valuerank
