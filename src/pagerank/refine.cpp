#include "pagerank/refine.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank {

Outcome Refiner::run(Iterate& iterate) {
  iterate_to_goal(iterate);
  const Certificate& last = iterate.certificate();
  Outcome outcome{last.met, last.error_bound, last.residual};
  const bool at_rounding_level = last.at_rounding_level;
  if (!last.met && at_rounding_level && !last.in_l1 && !iterate.goal().plain_norm &&
      iterate.affords(4)) {
    prove_beyond_rounding(iterate, outcome);
  }
  outcome.work = iterate.meter().passes();
  // The methods stop a few passes short of the limit, rather than begin what they cannot finish.
  if (!iterate.affords(4) && !(corrector_ && corrector_->gave_up())) {
    outcome.obstacle = Obstacle::work_limit;
  } else if (!at_rounding_level && !outcome.converged) {
    outcome.obstacle = Obstacle::no_progress;
  }
  return outcome;
}

void Refiner::iterate_to_goal(Iterate& iterate) {
  constexpr int most_stalls = 3;
  double best = std::numeric_limits<double>::infinity();
  bool shifted = false;
  for (int stalls = 0;;) {
    const Certificate& now = iterate.certificate();
    if (now.met || now.at_rounding_level || !std::isfinite(now.norm)) return;
    if (!iterate.affords(0)) return;
    shifted = now.finishing_shift != 0 && !shifted;
    if (shifted) {
      const double shift = now.finishing_shift;
      for (double& value : iterate.borrow().x) value += shift;
      continue;
    }
    const bool gained = now.norm <= best / 2;
    best = std::min(best, now.norm);
    if (!corrector_) corrector_ = make_corrector(system_, options_);
    if (corrector_->gave_up() || (!gained && !iterate.affords(4))) return;
    if (!gained && !corrector_->fall_back() && ++stalls == most_stalls) return;
    corrector_->improve(iterate, std::min(now.wanted_norm, best / 4) / (1 + 9 * stalls));
  }
}

// Near c = 1 the rounding of x alone leaves a residual too large to prove anything. The error is
// then found, not bounded: it is d ± h, where d solves the system for the computed residual and h
// solves it for that residual's possible rounding.
void Refiner::prove_beyond_rounding(Iterate& iterate, Outcome& outcome) {
  const Goal goal = iterate.goal();
  const Certificate base = iterate.certificate();
  const double size = std::max(base.summary.greatest_magnitude, goal.least_size);
  auto [x, residual, unused] = iterate.borrow();
  Buffer<double> rounding(x.size(), 0);
  system_.residual(iterate.b(), x, residual, rounding);
  iterate.count_pass();

  Buffer<double> solution;
  const auto solve_for = [&](std::span<const double> b) {
    solution.assign(b.size(), 0);
    Iterate part(system_, b, solution, {goal.tolerance / 4, {}, size}, iterate.meter());
    iterate_to_goal(part);
    return part.certificate();
  };
  const Certificate h = solve_for(rounding);
  const Certificate d = solve_for(residual);
  const double bound = h.summary.greatest_magnitude + h.error_bound + d.error_bound +
                       2 * unit_roundoff * (size + d.summary.greatest_magnitude) + underflow;
  if (!(bound < outcome.error_bound)) return;
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += solution[i];
  const double true_size = base.summary.greatest_magnitude - d.summary.greatest_magnitude - bound;
  outcome.error_bound = bound;
  if (iterate.affords(0)) outcome.residual = iterate.certificate().residual;
  outcome.converged = bound <= goal.tolerance * std::max(true_size, goal.least_size);
}

}  // namespace valuerank
