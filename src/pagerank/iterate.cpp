#include "pagerank/iterate.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank {

const Certificate& Iterate::certificate() {
  if (certificate_) return *certificate_;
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
  return *certificate_;
}

Iterate::Loan Iterate::borrow() {
  const Certificate current = certificate();
  certificate_.reset();
  return {x_, std::exchange(residual_, {}), current};
}

}  // namespace valuerank
