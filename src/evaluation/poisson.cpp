#include "evaluation/poisson.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "evaluation/class_step.hpp"
#include "pagerank/kept.hpp"
#include "reversal/distribution.hpp"
#include "reversal/walker.hpp"

namespace valuerank {

Poisson::Poisson(const Block& closed, const SolverOptions& options, WorkMeter& meter)
    : Poisson(closed, rough_stationary(closed, options.tuning, meter), options, meter,
              BlockSolver::Stage::utmost_elimination) {}

Poisson::Poisson(const Block& closed, Buffer<double> guess, const SolverOptions& options,
                 WorkMeter& meter, BlockSolver::Stage last)
    : block_(closed),
      meter_(meter),
      whole_(closed.system()),
      weights_(std::move(guess)),
      uncut_(all_but_heaviest(closed.communicator(), weights_)),
      solver_(closed, uncut_, options, meter, BlockSolver::Stage::sweeps, last),
      waits_(closed.owned(), 0),
      checks_steps_(options.method != Method::automatic),
      longest_wait_(std::numeric_limits<double>::infinity()),
      residual_(closed.owned(), 0) {
  const Untraced untraced(meter);
  Buffer<double> steps(closed.owned());
  for (Index i = 0; i < closed.owned(); ++i) steps[i] = 1 / closed.rates[i];
  const Kept kept(meter.checkpoint(), "waits", waits_);
  if (kept.restored()) solver_.clear_fixed(waits_);
  // No jump takes less than a step, so this residual leaves each wait right to a hundredth.
  if (solver_.approximate(steps, waits_, 0.01))
    longest_wait_ = 1.02 * largest_magnitude(closed.communicator(), waits_);
  kept.settle();
  cycle_length_ = over_cycle(block_, uncut_, steps, waits_);
  eliminated_ = solver_.elimination() != nullptr && std::isfinite(longest_wait_);
}

std::unique_ptr<Poisson> Poisson::in_haste(const Block& closed, const SolverOptions& options,
                                           WorkMeter& meter) {
  if (options.method != Method::automatic || closed.states() <= options.tuning.eliminated_states)
    return {};
  const Shape shape = shape_of(closed.system());
  // An exact μ spares the solve for the bias's mean, which on a thin chain costs less than μ.
  std::optional<Distribution> exact =
      shape == Shape::thin ? std::nullopt : reversible_distribution(closed, options, meter);
  auto poisson = std::make_unique<Poisson>(
      closed, exact ? std::move(exact->values) : visits_of_walk(closed, shape), options, meter,
      BlockSolver::Stage::mesh_levels);
  if (exact) poisson->weights_error_ = exact->outcome.error_bound;
  const bool well_cut =
      std::isfinite(poisson->longest_wait_) && poisson->cycle_length_ <= 100.0 * closed.states();
  return well_cut ? std::move(poisson) : nullptr;
}

double over_cycle(const Block& block, std::span<const std::uint8_t> uncut,
                  std::span<const double> b, std::span<const double> until_cut) {
  const Buffer<double> known = block.moves.at_places(until_cut);
  long double sum = 0;
  for (Index i = 0; i < block.owned(); ++i) {
    if (uncut[i] != 0) continue;
    sum = b[i];
    block.moves.for_each(i, [&](Index place, double weight) { sum += weight * known[place]; });
  }
  return static_cast<double>(block.communicator().sum(sum));
}

Poisson::Gain Poisson::measure(std::span<const double> rewards, double gain,
                               std::span<const double> bias) {
  if (!meter_.allows(whole_.active_entries()))
    return {gain, std::numeric_limits<double>::infinity(), 0};
  Buffer<double> b(block_.owned());
  for (Index i = 0; i < block_.owned(); ++i) b[i] = (rewards[i] - gain) / block_.rates[i];
  Buffer<double> rounding(block_.owned());
  ResidualSummary summary;
  if (!block_.communicator().any(std::ranges::any_of(bias, [](double h) { return h != 0; }))) {
    summary = whole_.residual_of_zero(b, residual_);
    for (Index i = 0; i < block_.owned(); ++i) rounding[i] = 10 * unit_roundoff * std::abs(b[i]);
  } else {
    summary = whole_.residual(b, bias, residual_, rounding);
    meter_.add(whole_.active_entries());
  }
  const bool finite = std::isfinite(summary.absolute_sum);
  std::array<double, 2> greatest{finite ? 0 : std::numeric_limits<double>::infinity(), 0};
  for (Index i = 0; i < block_.owned(); ++i) {
    greatest = {std::max(greatest[0], std::abs(residual_[i]) * block_.rates[i]),
                std::max(greatest[1], rounding[i] * block_.rates[i])};
  }
  block_.communicator().max_each<double>(greatest);
  return {gain, greatest[0], greatest[1]};
}

Poisson::Gain Poisson::fit_gain(std::span<const double> rewards, double guess,
                                std::span<const double> bias) {
  const Gain guessed = measure(rewards, guess, bias);
  if (!std::isfinite(guessed.residual)) return guessed;
  for (Index i = 0; i < block_.owned(); ++i) residual_[i] *= block_.rates[i];
  return measure(rewards, guess + weighed(residual_), bias);
}

double Poisson::weighed(std::span<const double> values) const {
  long double sum = 0;
  for (Index i = 0; i < block_.owned(); ++i) sum += weights_[i] * values[i];
  return static_cast<double>(block_.communicator().sum(sum));
}

Poisson::Gain Poisson::solve(std::span<const double> rewards, std::span<double> bias,
                             double target) {
  const double guess = weighed(rewards);
  std::ranges::fill(bias, 0);
  Buffer<double> trial(bias.size(), 0);
  // Adds a correction to h, and returns the change of the gain that goes with it.
  const auto advance = [&](std::span<const double> correction, std::span<double> h) {
    const double more = over_cycle(block_, uncut_, residual_, correction) / cycle_length_;
    for (Index i = 0; i < block_.owned(); ++i) h[i] = trial[i] + (correction[i] - more * waits_[i]);
    return more;
  };
  bool correcting = false;
  const Kept kept(meter_.checkpoint(), "bias", bias.size(), [&](std::span<double> h) {
    if (correcting) {
      advance(h, h);
    } else {
      std::ranges::copy(trial, h.begin());
    }
  });
  Gain gain = measure(rewards, guess, bias);
  if (std::optional<Buffer<double>> earlier = kept.recall()) {
    std::ranges::copy(trial = std::move(*earlier), bias.begin());
    gain = fit_gain(rewards, guess, bias);
  }
  Gain best = gain;
  // The waits pass an error in the guess on to the residual, so a first solve need be no better.
  double reduction = std::clamp(weights_error_, 1e-9, 1e-4);
  for (int stalls = 0; best.error() > target && best.residual > best.rounding && stalls < 2;) {
    if (!(cycle_length_ > 0) || !std::isfinite(gain.residual) ||
        !meter_.allows(4 * whole_.active_entries()))
      break;
    Buffer<double> correction(bias.size(), 0);
    const double norm = std::max(target / 2, gain.residual * std::exchange(reduction, 1e-9));
    correcting = true;
    if (const Kept part(meter_.checkpoint(), "bias", correction); checks_steps_) {
      solver_.approximate(residual_, correction, norm);
    } else {
      solver_.correct(residual_, correction, norm);
    }
    correcting = false;
    gain = measure(rewards, gain.value + advance(correction, trial), trial);
    const bool gained = gain.error() < best.error() / 2;
    if (!gained && !std::exchange(checks_steps_, true) && !(gain.error() < best.error())) {
      std::ranges::copy(bias, trial.begin());
      gain = measure(rewards, best.value, trial);
      continue;
    }
    stalls = gained ? 0 : stalls + 1;
    if (!(gain.error() < best.error())) continue;
    best = gain;
    std::ranges::copy(trial, bias.begin());
  }
  kept.settle();
  return best;
}

Poisson::Gain Poisson::solve_sharply(std::span<const double> rewards, std::span<double> bias) {
  const Gain first = measure(rewards, solve(rewards, bias, 0).value, bias);
  Buffer<double> rest = residual_;
  for (Index i = 0; i < block_.owned(); ++i) rest[i] *= block_.rates[i];
  Buffer<double> correction(bias.size());
  const Scope scope(meter_.checkpoint(), "rest");
  const Gain second = solve(rest, correction, first.rounding / 4);
  for (Index i = 0; i < block_.owned(); ++i) bias[i] += correction[i];
  return {first.value + second.value,
          std::isfinite(first.residual) ? second.residual : first.residual,
          first.rounding + second.rounding + unit_roundoff * std::abs(first.value + second.value)};
}

std::optional<Poisson::Gain> Poisson::by_renewal(std::span<const double> rewards) {
  const SparseElimination* elimination = solver_.elimination(SparseElimination::Effort::modest);
  if (elimination == nullptr) return {};
  const auto per_cycle = [&](auto reward_of) {
    Buffer<double> b(block_.owned());
    for (Index i = 0; i < block_.owned(); ++i) b[i] = reward_of(i) / block_.rates[i];
    Buffer<double> until_cut(b.size(), 0);
    solver_.approximate(b, until_cut, 0);
    return over_cycle(block_, uncut_, b, until_cut);
  };
  const double length = per_cycle([](Index /*state*/) { return 1.0; });
  const double magnitude = per_cycle([&](Index i) { return std::abs(rewards[i]); }) / length;
  return Gain{per_cycle([&](Index i) { return rewards[i]; }) / length, 0,
              2 * (elimination->roundings() + 8) * unit_roundoff * magnitude + underflow};
}

double Poisson::centre(std::span<double> bias, double tolerance) {
  const Untraced untraced(meter_);
  const Scope scope(meter_.checkpoint(), "mean");
  const double size = largest_magnitude(block_.communicator(), bias);
  Buffer<double> unused(bias.size(), 0);
  const auto of_sum =
      static_cast<double>(block_.states() * std::numeric_limits<long double>::epsilon());
  Gain mean{weighed(bias), 0, (weights_error_ + of_sum + 2 * unit_roundoff) * size};
  if (eliminated_) {
    // As in `by_renewal`, with `size` for the gain of |bias|.
    Buffer<double> b(bias.size());
    for (Index i = 0; i < block_.owned(); ++i) b[i] = bias[i] / block_.rates[i];
    solver_.approximate(b, unused, 0);
    mean = {over_cycle(block_, uncut_, b, unused) / cycle_length_, 0,
            2 * (solver_.elimination()->roundings() + 8) * unit_roundoff * size + underflow};
  }
  if (!(mean.error() <= tolerance * size)) mean = solve(bias, unused, tolerance * size);
  if (mean.error() > tolerance * size) mean = solve_sharply(bias, unused);
  for (double& entry : bias) entry -= mean.value;
  return mean.error() + 4 * unit_roundoff * size;
}

}  // namespace valuerank
