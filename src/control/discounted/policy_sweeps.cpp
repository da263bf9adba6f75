// A constant c in the residual is the constant c/(1 - γ) in the values. With that taken out after
// each push, the residual fades as fast as the chain mixes, whatever the discount. Where the chain
// mixes slowly, Gauss–Seidel sweeps in both directions carry a residual along its whole drift, and
// BiCGStab removes the few slow modes that remain.

#include "control/discounted/policy_sweeps.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "pagerank/accelerators.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/watch.hpp"

namespace valuerank::discounted {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Below this share of where it began, a residual in single precision no longer follows the true
// one.
constexpr double attainable = 2e-6;

PolicyRows rows_for(const Problem& problem) {
  std::optional<PolicyRows> rows;
  problem.communicator().agree([&] { rows.emplace(problem); });
  return std::move(*rows);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace

PolicySweeps::PolicySweeps(const Problem& problem, bool in_l1, WorkMeter& meter)
    : problem_(problem), in_l1_(in_l1), meter_(meter), rows_(rows_for(problem)) {}

bool PolicySweeps::correct(Greedy& greedy, std::span<const double> residual, double reduction) {
  communicator().agree([&] {
    r_.assign(Count{length()} + problem_.halo().ghost_count(), 0);
    scratch_.assign(r_.size(), 0);
    d_.assign(length(), 0);
  });
  rows_.follow(greedy.policy());
  sweep_entries_ = std::max<Count>(communicator().sum(rows_.entries()), 1);
  // A constant would only disturb the exact values at the ends.
  centres_ = mixes_fast_ && !communicator().any(rows_.has_ends());

  PolicyRows::Spread spread{infinity, -infinity, 0, 0};
  for (const double r : residual) {
    spread = {std::min(spread.least, r), std::max(spread.greatest, r), spread.sum + r,
              spread.absolute_sum + std::abs(r)};
  }
  const Size size = over_all_ranks(spread);
  const double unit = std::max(size.norm, 1e-300);
  const double scale = 1 / unit;
  for (std::size_t i = 0; i < residual.size(); ++i) {
    r_[i] = static_cast<float>((residual[i] - size.mean) * scale);
  }
  constant_ = 0;

  const auto constant = [&] { return (size.mean + unit * constant_) / (1 - problem_.discount); };
  const Kept kept(meter_.checkpoint(), "value", residual.size(), [&](std::span<double> x) {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = unit * (d_[i] + x[i]) + constant();
  });
  bool fast = true;
  {
    const FlushTinyToZero flush;
    const double target = std::max(reduction, attainable);
    if (mixes_fast_) mixes_fast_ = push_until(target, {0, 1, infinity});
    if (!mixes_fast_) fast = relax_until(target);
  }
  if (fast) {
    greedy.change_values(
        [&, shift = constant()](Index i, double value) { return value + (unit * d_[i] + shift); });
  }
  // The greedy pass needs the room for its ghosts.
  for (Buffer<float>* vector : {&d_, &r_, &scratch_}) release(*vector);
  return fast;
}

PolicySweeps::Size PolicySweeps::over_all_ranks(const PolicyRows::Spread& spread) const {
  std::array greatest{-spread.least, spread.greatest};
  std::array sums{spread.sum, spread.absolute_sum};
  communicator().max_each<double>(greatest);
  communicator().sum_each<double>(sums);
  const double span = centres_ ? greatest[0] + greatest[1]
                               : std::max(greatest[0], 0.0) + std::max(greatest[1], 0.0);
  return {centres_ ? sums[0] / problem_.mdp.partition().states() : 0, in_l1_ ? sums[1] : span,
          sums[1]};
}

bool PolicySweeps::affords(int sweeps) const {
  return meter_.allows(sweeps * sweep_entries_ + problem_.mdp.choices().entries());
}

void PolicySweeps::update_ghosts(Buffer<float>& x) const {
  problem_.halo().update<float>(x, std::span(x).subspan(length()));
}

// Returns false if the residual fades too slowly.
bool PolicySweeps::push_until(double target, Size size) {
  constexpr int trial_pushes = 4;
  constexpr double slowest_trial = 0.5;
  double at_last_trial = size.absolute_sum;
  // The residual that remains goes into d unread, which gains as much as another push.
  double rate = 1;
  for (int pushes = 0; size.norm * rate > target && affords(1); ++pushes) {
    update_ghosts(r_);
    const auto centre = static_cast<float>(size.mean);
    const double before = size.norm;
    size = over_all_ranks(rows_.push(r_.data(), centre, d_.data(), scratch_.data()));
    rate = std::min(size.norm / before, 1.0);
    r_.swap(scratch_);
    constant_ += centre;
    meter_.add(sweep_entries_);
    if (pushes % trial_pushes != 0) continue;
    if (!(size.absolute_sum <= slowest_trial * at_last_trial)) return false;
    at_last_trial = size.absolute_sum;
  }
  const auto centre = static_cast<float>(size.mean);
  for (Index i = 0; i < problem_.owned(); ++i) d_[i] += r_[i] - centre;
  constant_ += centre;
  return true;
}

// Returns false if it fails, or is on course to take longer than a set-up for this policy would.
bool PolicySweeps::relax_until(double target) {
  if (!affords(2)) return true;
  std::ranges::fill(scratch_, 0);
  sweep_both_ways(r_);
  SweptIterate<float> iterate{
      Buffer<float>(length(), 0), 0, {scratch_.begin(), scratch_.begin() + length()}};
  const auto norm_of = [&](const Norms& norms) {
    if (in_l1_) return communicator().sum(norms.sum);
    return communicator().max(std::isfinite(norms.sum) ? norms.greatest : infinity);
  };
  const double start = norm_of(vectors_.add_scaled(iterate.r, iterate.r, 0, iterate.y));
  constexpr double patience = 150;
  // Evaluation has far faster sweeps for diagonals, which soon repay their set-up.
  const bool banded =
      2 * communicator().sum(rows_.count_in_line()) > problem_.mdp.partition().states();
  const int most_steps = banded ? 40 : 600;
  int steps = 0;
  Watch watch(start, target, attainable * start, patience);
  const Kept kept(meter_.checkpoint(), "value", problem_.owned(), [&](std::span<double> x) {
    if (watch.gained()) std::copy_n(iterate.y.begin(), x.size(), x.begin());
  });
  if (start > target && affords(2)) {
    bicgstab<float>(*this, iterate, [&](const Norms& norms) {
      return watch.proceed(norm_of(norms)) && ++steps < most_steps && affords(2);
    });
  }
  if (!std::isfinite(start) || watch.failed() || steps == most_steps) return false;
  if (watch.gained()) vectors_.add_two_scaled(d_, d_, 1, iterate.y, 1, iterate.r);
  return true;
}

void PolicySweeps::sweep_both_ways(std::span<const float> b) {
  for (const bool forward : {true, false}) {
    update_ghosts(scratch_);
    rows_.relax(forward, b, scratch_.data());
    meter_.add(sweep_entries_);
  }
}

double PolicySweeps::apply(const Buffer<float>& y, Buffer<float>& out) {
  std::ranges::copy(y, scratch_.begin());
  sweep_both_ways({});
  vectors_.add_scaled(out, y, -1, scratch_);
  return 0;
}

}  // namespace valuerank::discounted
