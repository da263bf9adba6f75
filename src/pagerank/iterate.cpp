#include "pagerank/iterate.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank {

const Certificate& Iterate::certificate() {
  if (certificate_) return *certificate_;
  if (tracer_.begin()) trace();
  residual_.resize(x_.size());
  if (system_.communicator().any(std::ranges::any_of(x_, [](double x) { return x != 0; }))) {
    certificate_.emplace(system_, system_.residual(b_, x_, residual_), goal_);
    count_pass();
  } else {
    certificate_.emplace(system_, system_.residual_of_zero(b_, residual_), goal_);
  }
  const double ratio = certificate_->error_bound / certificate_->norm;
  error_per_norm_ = std::isfinite(ratio) ? ratio : 1;
  report(certificate_->norm);
  // Any certificate of the whole may be the last, with which the trace must end.
  if (system_.whole() || tracer_.due()) tracer_.record(x_);
  return *certificate_;
}

Iterate::Loan Iterate::borrow() {
  const Certificate current = certificate();
  certificate_.reset();
  return {x_, std::exchange(residual_, {}), current};
}

}  // namespace valuerank
