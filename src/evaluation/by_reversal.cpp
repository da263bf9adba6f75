#include "evaluation/by_reversal.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "reversal/time_reversal.hpp"
#include "valuerank/model/transpose.hpp"

namespace valuerank {
namespace {

SolverOptions tuned_like(const SolverOptions& options) {
  SolverOptions tuned = automatic_like(options);
  tuned.tolerance = std::max(options.tolerance, 1e-12);
  return tuned;
}

Distribution weights_of(const Block& block, const SolverOptions& options, WorkMeter& meter) {
  constexpr double least_weight = 1e-280;
  Distribution weights = quasi_stationary(block, options, meter);
  const auto underflows = [](double weight) { return weight < least_weight; };
  if (block.communicator().any(std::ranges::any_of(weights.values, underflows))) {
    throw SharedError(
        Fault::bad_input,
        fmt::format("--method reversal divides by the {} distribution, which underflows (below {}) "
                    "in a class of {} states; the other methods have no need of it",
                    is_closed(block) ? "stationary" : "quasi-stationary", least_weight,
                    block.states()));
  }
  return weights;
}

}  // namespace

ByReversal::ByReversal(const Block& block, double discount, const SolverOptions& options,
                       WorkMeter& meter)
    : block_(block),
      discount_(discount),
      tuned_(tuned_like(options)),
      meter_(meter),
      weights_(weights_of(block, tuned_, meter)),
      survival_(survival(block, weights_.values)),
      reversed_(transposed(time_reversal(block, weights_.values).into_transitions())),
      system_(reversed_, discount * survival_.lambda, Unknowns::mass),
      refiner_(system_, tuned_) {}

long double ByReversal::to_restart(std::span<double> rewards) const {
  const auto weighted = [&](Index i) {
    return static_cast<long double>(rewards[i]) * block_.rates[i] * weights_.values[i];
  };
  long double mean = 0;
  for (Index i = 0; i < block_.owned(); ++i) mean += std::abs(weighted(i));
  mean = block_.communicator().sum(mean);
  for (Index i = 0; i < block_.owned() && mean > 0; ++i)
    rewards[i] = static_cast<double>(weighted(i) / mean);
  return mean;
}

ByReversal::Visits ByReversal::visits_from(std::span<const double> restart) {
  const Untraced untraced(meter_);
  Visits visits{Buffer<double>(restart.size(), 0), std::numeric_limits<double>::infinity()};
  if (system_.leak() < 1e-14 || !meter_.allows(4 * system_.active_entries())) return visits;
  // The counts add up to 1/leak, and round accordingly.
  Iterate iterate(system_, restart, visits.counts,
                  Goal::of_norm(std::max(1e-13, 16 * unit_roundoff / system_.leak())), meter_);
  visits.error = refiner_.run(iterate).error_bound;
  return visits;
}

void ByReversal::start(std::span<const double> b, std::span<double> restart,
                       std::span<double> pagerank, std::span<double> x) {
  const Communicator& communicator = block_.communicator();
  // A constant added to the values adds its product with the exits to the rewards.
  std::array<double, 2> greatest{};
  for (std::size_t i = 0; i < b.size(); ++i) {
    greatest = {std::max(greatest[0], b[i]),
                std::max(greatest[1], discount_ < 1 ? -b[i] / block_.exits[i] : 0)};
  }
  communicator.max_each<double>(greatest);
  const double sign = greatest[0] > 0 ? 1 : -1;
  const double shift = greatest[0] > 0 ? greatest[1] : 0;
  std::ranges::fill(restart, 0);
  for (std::size_t i = 0; i < b.size(); ++i)
    restart[i] = std::max(sign * b[i] + shift * block_.exits[i], 0.0);
  const long double mean = to_restart(restart);
  if (mean == 0) std::ranges::copy(weights_.values, restart.begin());

  const Visits visits = visits_from(restart);
  if (!std::isfinite(visits.error)) {
    // Without teleportation the PageRank of P* is μ.
    std::ranges::copy(weights_.values, pagerank.begin());
    return;
  }
  Buffer<Extended> counts(visits.counts.size());
  std::ranges::transform(visits.counts, counts.begin(),
                         [](double count) { return std::max(count, 0.0); });
  std::ranges::copy(normalized(communicator, counts), pagerank.begin());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const bool trusted = visits.error <= std::max(weights_.values[i], 0.01 * visits.counts[i]);
    x[i] = trusted
               ? static_cast<double>(sign * mean * visits.counts[i] / weights_.values[i] - shift)
               : 0;
  }
}

// PageRank's error is small in the l1 norm, so dividing by a small weight leaves nothing of a
// value. Each round therefore corrects only the states that it can, and the next leaves out those
// that are done, which moves its restart distribution on to states of smaller weight.
void ByReversal::improve(Iterate& iterate, double target) {
  constexpr int most_rounds = 300;
  for (int round = 0; round < most_rounds && iterate.affords(8); ++round) {
    const Certificate now = iterate.certificate();
    if (now.met || now.at_rounding_level || now.norm <= target) return;
    const double noise =
        2 * (unit_roundoff * now.summary.greatest_magnitude + now.summary.greatest_rounding);
    const double done = std::max(now.norm_of(target, target / block_.states()) / 2, noise);
    Iterate::Loan loan = iterate.borrow();
    for (double& entry : loan.residual) entry = std::abs(entry) > done ? entry : 0;
    const long double mean = to_restart(loan.residual);
    const Visits visits = visits_from(loan.residual);
    if (mean == 0 || !std::isfinite(visits.error)) return;
    for (Index i = 0; i < block_.owned(); ++i) {
      const long double scale = mean / weights_.values[i];
      if (scale * visits.error <= now.summary.largest() ||
          visits.error <= 0.01 * std::abs(visits.counts[i]))
        loan.x[i] += static_cast<double>(scale * visits.counts[i]);
    }
  }
}

}  // namespace valuerank
