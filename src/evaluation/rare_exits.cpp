#include "evaluation/rare_exits.hpp"

#include <algorithm>
#include <cmath>

#include "evaluation/class_step.hpp"
#include "evaluation/poisson.hpp"
#include "reversal/distribution.hpp"

namespace valuerank {
namespace {

class Cycles {
 public:
  struct Sums {
    Buffer<double> until_cut;
    double of_cycle;
  };

  Cycles(const Block& block, double tolerance, const SolverOptions& options, WorkMeter& meter)
      : block_(block),
        tolerance_(tolerance),
        options_(options),
        meter_(meter),
        uncut_(
            all_but_heaviest(block.communicator(), rough_stationary(block, options.tuning, meter))),
        solver_(block, uncut_, options, meter, BlockSolver::Stage::sweeps,
                BlockSolver::Stage::multigrid) {}

  [[nodiscard]] bool is_cut(Index state) const { return uncut_[state] == 0; }
  // The relative errors of all solves so far.
  [[nodiscard]] double error() const { return error_; }

  Buffer<long double> moves_into_cut() const {
    const Buffer<std::uint8_t> uncut = block_.moves.at_places<std::uint8_t>(uncut_);
    Buffer<long double> chances(block_.owned(), 0);
    for (Index i = 0; i < block_.owned(); ++i) {
      block_.moves.for_each(
          i, [&](Index place, double weight) { chances[i] += uncut[place] == 0 ? weight : 0; });
    }
    return chances;
  }

  Sums solve(Buffer<long double> b) {
    Sums sums{Buffer<double>(b.size(), 0), 0};
    const long double size = block_.communicator().max(b.empty() ? 0 : std::ranges::max(b));
    if (size == 0 || !std::isfinite(error_)) return sums;
    for (long double& entry : b) entry /= size;
    const ProbabilityBounds bounds = solve_positive(block_, solver_, b, sums.until_cut,
                                                    {tolerance_, {}}, tolerance_, options_, meter_);
    const double of_cycle =
        over_cycle(block_, uncut_, Buffer<double>(b.begin(), b.end()), sums.until_cut);
    // Smaller entries have no digits to speak of.
    const bool known = bounds.absolute.converged && of_cycle >= 1e10 * least_probability;
    error_ += known ? 1.01 * bounds.relative + 8 * unit_roundoff
                    : std::numeric_limits<double>::infinity();
    for (double& entry : sums.until_cut) entry = static_cast<double>(entry * size);
    sums.of_cycle = static_cast<double>(of_cycle * size);
    return sums;
  }

 private:
  const Block& block_;
  double tolerance_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  Buffer<std::uint8_t> uncut_;
  BlockSolver solver_;
  double error_ = 0;
};

// `tolerance` is relative to the sum of the gains and the losses. x changes only on success.
std::optional<ProbabilityBounds> net_of_cycles(const Block& block, std::span<const long double> b,
                                               std::span<double> x, double tolerance,
                                               const SolverOptions& options, WorkMeter& meter) {
  Cycles cycles(block, tolerance / 5, options, meter);
  const auto part = [&](long double sign) {
    Buffer<long double> entries(b.size());
    std::ranges::transform(b, entries.begin(),
                           [&](long double entry) { return std::max(sign * entry, 0.0L); });
    return cycles.solve(std::move(entries));
  };
  const double leaving = cycles.solve({block.exits.begin(), block.exits.end()}).of_cycle;
  const Buffer<double> returning = cycles.solve(cycles.moves_into_cut()).until_cut;
  const Cycles::Sums gains = part(1);
  const Cycles::Sums losses = part(-1);
  if (!std::isfinite(cycles.error()) || !(leaving > 1e-300)) return {};

  Buffer<double> sizes(x.size());
  for (Index i = 0; i < block.owned(); ++i) {
    const auto total = [&](const Cycles::Sums& sums) {
      return sums.until_cut[i] + (cycles.is_cut(i) ? 1 : returning[i]) * (sums.of_cycle / leaving);
    };
    x[i] = total(gains) - total(losses);
    sizes[i] = total(gains) + total(losses);
  }
  return ProbabilityBounds{
      {true, cycles.error() * largest_magnitude(block.communicator(), sizes) + underflow},
      cycles.error()};
}

}  // namespace

std::optional<ProbabilityBounds> solve_by_cycles(const Block& block, std::span<const long double> b,
                                                 std::span<double> x, double tolerance,
                                                 const SolverOptions& options, WorkMeter& meter) {
  const Untraced untraced(meter);
  const auto first = net_of_cycles(block, b, x, tolerance, options, meter);
  if (!first) return {};
  const double bound = first->absolute.error_bound;
  const double allowed = tolerance * (largest_magnitude(block.communicator(), x) - bound);
  if (bound <= allowed) return first;
  // The gains and the losses cancel, so each needs more digits.
  const double sharper = first->relative * allowed / bound;
  if (!(sharper > 100 * unit_roundoff)) return first;
  const auto second = net_of_cycles(block, b, x, sharper, options, meter);
  return second ? second : first;
}

}  // namespace valuerank
