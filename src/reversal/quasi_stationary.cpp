#include <algorithm>
#include <cmath>

#include "pagerank/blocks/block_solver.hpp"
#include "reversal/distribution.hpp"
#include "reversal/doob_transform.hpp"
#include "reversal/structure.hpp"

namespace valuerank {
namespace {

// Finds ν by multiplying a positive guess with positive factors, so that no entry loses its digits.
// The factors come from the reversed Doob transform of the guess: by lazy power steps while those
// gain, and otherwise by Noda's inverse iteration. That is a value problem on that chain, which any
// method can solve.
class Perron {
 public:
  Perron(const Block& block, const SolverOptions& options, WorkMeter& meter)
      : block_(block),
        options_(options),
        meter_(meter),
        transformer_(block),
        entries_(block.moves.entries()),
        guess_(block.owned(), 1) {
    for (const double scale : transformer_.scales())
      greatest_scale_ = std::max(greatest_scale_, scale);
    greatest_scale_ = block.communicator().max(greatest_scale_);
    const bool small = block.states() <= options.tuning.eliminated_states;
    const bool automatic = options.method == Method::automatic;
    takes_power_steps_ = automatic && !small;
    // Near the eigenvalue the systems are all but singular, which only `auto` can cope with.
    if (!automatic && !small) margin_ = greatest_scale_ / 32;
    refresh();
    if (automatic || small) try_detailed_balance();
  }

  Distribution run() {
    Outcome outcome{false, 2, 0, 0, Obstacle::no_progress};
    if (level_rows()) outcome = certify();
    if (!meter_.allows(8 * entries_)) outcome.obstacle = Obstacle::work_limit;
    return {normalized(block_.communicator(), guess_), outcome};
  }

 private:
  void refresh() {
    doob_.reset();
    doob_.emplace(transformer_.reversed(guess_, margin_));
    meter_.add(entries_);
  }

  // A reversible class has ν near its balance π where it drifts away from the exits, and near √π
  // where it drifts to them. Other starts would take a step for each state along the drift.
  void try_detailed_balance() {
    std::optional<DetailedBalance> balance = detailed_balance(block_.moves, transformer_.inflows());
    if (!balance) return;
    Buffer<Extended>& candidate = balance->flows;
    for (Index i = 0; i < block_.owned(); ++i) candidate[i] /= block_.rates[i];
    for (int attempt = 0; attempt < 2; ++attempt) {
      ReversedDoob doob = transformer_.reversed(candidate, margin_);
      if (doob.least_deficit > doob_->least_deficit) {
        guess_ = candidate;
        doob_.emplace(std::move(doob));
      }
      for (Extended& weight : candidate) weight = sqrt(weight);
    }
  }

  // Returns whether the rows' sums have come as close together as rounding lets them.
  bool level_rows() {
    constexpr int most_idle_steps = 20;
    double least = doob_->spread;
    for (int idle = 0; idle < most_idle_steps && meter_.allows(8 * entries_);) {
      const double before = doob_->spread;
      meter_.report(before / greatest_scale_);
      if (before <= 16 * unit_roundoff * greatest_scale_) return true;
      if (takes_power_steps_) power_steps();
      if (doob_->spread > before / 8 && doob_->spread > 0) noda_step(options_);
      idle = doob_->spread < least * (1 - 1e-6) ? 0 : idle + 1;
      least = std::min(least, doob_->spread);
      if (idle > 1 && doob_->spread <= 1e3 * unit_roundoff * greatest_scale_) return true;
    }
    return false;
  }

  void multiply_by(std::span<const double> factors) {
    const auto usable = [](double factor) { return factor > 0 && std::isfinite(factor); };
    if (block_.communicator().any(!std::ranges::all_of(factors, usable))) return;
    for (Index i = 0; i < block_.owned(); ++i) guess_[i] *= factors[i];
    refresh();
  }

  void power_steps() {
    constexpr int steps = 24;
    const Block& reversed = doob_->block;
    const std::span outflows = transformer_.outflows();
    // Staying put now and then keeps a periodic class from cycling.
    const double pace = 0.85 / greatest_scale_;
    const Index owned = block_.owned();
    Buffer<double> factors(owned + reversed.moves.ghosts.size(), 1);
    Buffer<double> next(factors.size());
    for (int step = 0; step < steps && meter_.allows(8 * entries_); ++step) {
      for (Index j = 0; j < owned; ++j) {
        reversed.moves.prefetch(j, factors);
        double inflow = 0;
        reversed.moves.for_each(
            j, [&](Index place, double weight) { inflow += weight * factors[place]; });
        next[j] = factors[j] + pace * (reversed.rates[j] * inflow -
                                       static_cast<double>(outflows[j]) * factors[j]);
      }
      factors.swap(next);
      reversed.moves.halo.update<double>(factors, std::span(factors).subspan(owned));
      meter_.add(entries_);
    }
    multiply_by(std::span(factors).first(owned));
  }

  // Returns whether the solve has succeeded.
  bool noda_step(const SolverOptions& options) {
    const Block& reversed = doob_->block;
    const Communicator& communicator = block_.communicator();
    // With the mean exit as the reward, the factors are near 1 once the guess is good.
    long double total = 0;
    double fastest = 0;
    for (Index j = 0; j < block_.owned(); ++j) {
      total += reversed.exits[j] * reversed.rates[j];
      fastest = std::max(fastest, reversed.rates[j]);
    }
    const auto reward = static_cast<double>(communicator.sum(total) / block_.states());
    // With a margin they are so near that only their difference from 1 has enough digits.
    const double base = margin_ > 0 ? 1 : 0;
    Buffer<double> b(block_.owned());
    for (Index j = 0; j < block_.owned(); ++j)
      b[j] = reward / reversed.rates[j] - base * reversed.exits[j];
    Buffer<double> factors(block_.owned(), 1 - base);
    const double target = 0.01 * std::min(reward, doob_->spread) / communicator.max(fastest);
    bool solved = false;
    {
      const Untraced untraced(meter_);
      BlockSolver solver(reversed, {}, options, meter_, stage_);
      solved = solver.approximate(b, factors, target);
      // A failure may be this guess's fault, so it does not send the next one to the last resort.
      if (solved) stage_ = solver.stage();
    }
    for (Index j = 0; j < block_.owned(); ++j)
      factors[j] = std::max(base + factors[j], reward / reversed.rates[j]);
    multiply_by(factors);
    return solved;
  }

  // The true ν over the guess changes at a rate within the spread of the rows' sums along the paths
  // of the reversed chain. So it differs from its value in one state by at most what that rate
  // adds up to on the way there.
  double relative_error() {
    const Block& reversed = doob_->block;
    const Buffer<std::uint8_t> others = all_but_heaviest(
        block_.communicator(), rough_stationary(reversed, options_.tuning, meter_));
    Buffer<double> b(block_.owned());
    for (Index j = 0; j < block_.owned(); ++j) {
      b[j] = (doob_->spread + 4 * unit_roundoff * (transformer_.scales()[j] + greatest_scale_)) /
             reversed.rates[j];
    }
    const SolverOptions tuned = automatic_like(options_);
    const Untraced untraced(meter_);
    const double error = BlockSolver(reversed, others, tuned, meter_, stage_)
                             .bound_solution(b, options_.tolerance / 4);
    return error;
  }

  Outcome certify() {
    if (std::exchange(margin_, 0) > 0) refresh();
    const double relative = relative_error();
    Outcome outcome = with_roundings(relative < 0.01 ? 2.1 * relative : 2, 0, options_.tolerance);
    if (outcome.converged) return outcome;
    // What is left of the rows' differences is rounding, which adds up at random.
    const double likely = relative / std::sqrt(block_.states());
    outcome = with_roundings(likely, 0, options_.tolerance);

    // The differences are known to four more digits, which only an elimination can use.
    constexpr int most_steps = 4;
    const double unseen = 1e-4 * likely;
    stage_ = BlockSolver::Stage::utmost_elimination;
    for (int step = 0; step < most_steps && !outcome.converged && unseen < options_.tolerance / 2;
         ++step) {
      const Buffer<double> before = normalized(block_.communicator(), guess_);
      if (doob_->spread > 0 && !noda_step(automatic_like(options_))) break;
      const Buffer<double> after = normalized(block_.communicator(), guess_);
      double moved = 0;
      for (Index i = 0; i < block_.owned(); ++i) moved += std::abs(after[i] - before[i]);
      outcome =
          with_roundings(unseen + 4 * block_.communicator().sum(moved), 0, options_.tolerance);
    }
    outcome.bound_kind = BoundKind::estimated;
    return outcome;
  }

  const Block& block_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  DoobTransformer transformer_;
  Count entries_;
  double greatest_scale_ = 0;
  double margin_ = 0;
  bool takes_power_steps_ = false;
  Buffer<Extended> guess_;
  std::optional<ReversedDoob> doob_;
  BlockSolver::Stage stage_ = BlockSolver::Stage::sweeps;
};

}  // namespace

Distribution quasi_stationary(const Block& block, const SolverOptions& options, WorkMeter& meter) {
  return Perron(block, options, meter).run();
}

}  // namespace valuerank
