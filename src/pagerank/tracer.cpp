#include "pagerank/tracer.hpp"

#include <algorithm>
#include <cmath>

#include "pagerank/convergence.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank {
namespace {

// Collective. In the l1 norm. For mass it is that of x/Σx, where x stands for a distribution.
double bellman_residual(const System& system, std::span<const double> b,
                        std::span<const double> residual, const ResidualSummary& summary) {
  if (system.of_values() || !(summary.total > 0) || is_correction(system, b)) {
    return summary.absolute_sum;
  }
  double sum = 0;
  for (std::size_t i = 0; i < b.size(); ++i) sum += std::abs(residual[i] - b[i] * summary.sum);
  return system.communicator().sum(sum) / summary.total;
}

}  // namespace

Tracer::Tracer(const System& system, std::span<const double> b, WorkMeter& meter)
    : system_(system),
      b_(b),
      meter_(meter),
      trace_(meter.tracers_++ > 0 || taken_aside(system) ? nullptr : meter.trace_) {}

bool Tracer::begin() {
  if (trace_ == nullptr || meter_.traced_before_) return false;
  meter_.traced_before_ = trace_->carry_on();
  return true;
}

bool Tracer::due() const { return trace_ != nullptr && trace_->due(work()); }

void Tracer::record(std::span<const double> x, const Complete& complete) const {
  if (trace_ == nullptr) return;
  trace_->record([&](double seconds) {
    Buffer<double> completed;
    if (complete) {
      completed.assign(x.begin(), x.end());
      complete(completed);
      x = completed;
    }
    const System whole = system_.restricted_to({});
    Buffer<double> residual(x.size());
    const ResidualSummary summary = whole.residual(b_, x, residual);
    return TracePoint{work(), whole.communicator().max(seconds),
                      bellman_residual(whole, b_, residual, summary),
                      summary.total / static_cast<double>(whole.active_states())};
  });
}

}  // namespace valuerank
