#include "reversal/perron.hpp"

#include <algorithm>
#include <cmath>

#include "reversal/distribution.hpp"
#include "reversal/perron_sweeps.hpp"
#include "reversal/structure.hpp"

namespace valuerank {

using Stage = BlockSolver::Stage;

Perron::Perron(const Block& block, SolverOptions options, WorkMeter& meter)
    : block_(block),
      options_(std::move(options)),
      meter_(meter),
      transformer_(block),
      entries_(block.moves.entries()),
      small_(block.states() <= options_.tuning.eliminated_states),
      shape_(small_ ? Shape::tangled : shape_of(block.system())),
      guess_(block.owned(), 1),
      stage_(small_ || automatic() ? Stage::modest_elimination : Stage::sweeps),
      kept_(meter.checkpoint(), "log_guess", block.owned(), [this](std::span<double> logarithms) {
        std::ranges::transform(guess_, logarithms.begin(), [](Extended weight) {
          return static_cast<double>(std::log(weight.rounded<long double>()));
        });
      }) {
  if (automatic() && !small_ && shape_ == Shape::tangled) {
    if (const auto swept = sweep_perron(block, transformer_.inflows(), options_.tolerance, meter)) {
      guess_.assign(swept->weights.begin(), swept->weights.end());
      settled_ = swept->settled;
    }
  }
  const std::optional<Buffer<double>> earlier = kept_.recall();
  if (earlier && !settled_) {
    std::ranges::transform(*earlier, guess_.begin(), [](long double logarithm) {
      return Extended(ExtendedSum(std::exp(logarithm)));
    });
  }
  refresh();
  if ((small_ || automatic()) && !settled_ && !earlier) try_detailed_balance();
}

Buffer<double> Perron::distribution() const { return normalized(block_.communicator(), guess_); }

void Perron::take_fastest_way() {
  if (automatic()) return;
  options_ = automatic_like(options_);
  stage_ = Stage::modest_elimination;
}

void Perron::refresh() {
  doob_.reset();
  doob_.emplace(transformer_.reversed(guess_));
  kept_.settle();
  meter_.add(entries_);
}

std::optional<SparseElimination> Perron::eliminate(const System& system) {
  return SparseElimination::of(system, SparseElimination::Effort::modest, options_.tuning, meter_);
}

template <class Better>
void Perron::consider(const Buffer<Extended>& candidate, Better better) {
  ReversedDoob doob = transformer_.reversed(candidate);
  meter_.add(entries_);
  if (!better(doob)) return;
  guess_ = candidate;
  doob_.emplace(std::move(doob));
}

// A reversible class has ν near its balance π where it drifts away from the exits, and near √π
// where it drifts to them. Other starts would take a step for each state along the drift.
void Perron::try_detailed_balance() {
  if (!may_be_reversible(block_.moves)) return;
  std::optional<DetailedBalance> balance = detailed_balance(block_.moves, transformer_.inflows());
  if (!balance) return;
  Buffer<Extended>& candidate = balance->flows;
  for (Index i = 0; i < block_.owned(); ++i) candidate[i] /= block_.rates[i];
  for (int attempt = 0; attempt < 2; ++attempt) {
    consider(candidate,
             [&](const ReversedDoob& doob) { return doob.least_deficit > doob_->least_deficit; });
    for (Extended& weight : candidate) weight = sqrt(weight);
  }
}

bool Perron::level_rows() {
  // Entries that are far too large hold the spread up until they have shrunk by all those decades.
  constexpr int most_idle_steps = 300;
  const double rounding = unit_roundoff * scale();
  double least = doob_->spread;
  for (int idle = 0; idle < most_idle_steps && meter_.allows(8 * entries_);) {
    const double before = doob_->spread;
    meter_.report(before / scale());
    if (before <= 16 * rounding) return true;
    // On a mesh they only smooth what multigrid would anyway.
    if (automatic() && !small_ && stage_ != Stage::mesh_levels) power_steps();
    if (doob_->spread > before / 8) {
      if (doob_->spread <= 256 * rounding && (idle > 0 || doob_->spread > before / 2)) return true;
      noda_step();
    }
    idle = doob_->spread < least * (1 - 1e-6) ? 0 : idle + (before < 1e7 * rounding ? 30 : 1);
    least = std::min(least, doob_->spread);
  }
  return doob_->spread <= 1e4 * rounding;
}

// The balance of the class without its exits has the losses for its deficits, and after a Noda step
// they follow from its factors (Alfa, Xue and Ye).
std::optional<double> Perron::level_rows_exactly() {
  constexpr int most_steps = 100;
  const Moves& moves = block_.moves;
  auto elimination = eliminate(
      {{moves.rows(), 1, Unknowns::values, {}}, moves.partition, moves.ghosts, moves.halo});
  if (!elimination) return {};
  guess_ = elimination->balance();
  for (Index i = 0; i < block_.owned(); ++i) guess_[i] /= block_.rates[i];
  Buffer<long double> deficits(transformer_.losses().begin(), transformer_.losses().end());
  for (int step = 1; step <= most_steps; ++step) {
    const ReversedDoob& doob = doob_.emplace(transformer_.reversed(guess_, deficits));
    if (doob.spread <= 64 * unit_roundoff * doob.least_deficit)
      return 4 * std::sqrt(step * elimination->roundings()) * unit_roundoff;
    elimination = eliminate(doob.block.system());
    if (!elimination) break;
    Buffer<Extended> factors(block_.owned());
    for (Index j = 0; j < block_.owned(); ++j) factors[j] = Extended(1) / doob.block.rates[j];
    elimination->solve(factors);
    const long double least =
        block_.communicator().min(deficits.empty() ? 1 : std::ranges::min(deficits));
    for (Index j = 0; j < block_.owned(); ++j) {
      guess_[j] *= factors[j];
      deficits[j] = least + (Extended(1) / factors[j]).rounded<long double>();
    }
  }
  return {};
}

void Perron::multiply_by(std::span<const double> factors) {
  const auto usable = [](double factor) { return factor > 0 && std::isfinite(factor); };
  if (!block_.communicator().any(!std::ranges::all_of(factors, usable))) {
    for (Index i = 0; i < block_.owned(); ++i) guess_[i] *= factors[i];
  }
  refresh();
}

void Perron::power_steps() {
  constexpr int steps = 24;
  const Block& reversed = doob_->block;
  const std::span outflows = transformer_.outflows();
  // Staying put now and then keeps a periodic class from cycling.
  const double pace = 0.85 / scale();
  const Index owned = block_.owned();
  Buffer<double> factors(owned + reversed.moves.ghosts.size(), 1);
  const SplitRows rows = reversed.moves.rows();
  Buffer<double> next(factors.size());
  for (int step = 0; step < steps && meter_.allows(8 * entries_); ++step) {
    for (Index j = 0; j < owned; ++j) {
      const double inflow = row_product(rows.local, j, factors.data()) +
                            row_product(rows.remote, j, factors.data() + owned);
      next[j] = factors[j] +
                pace * (reversed.rates[j] * inflow - static_cast<double>(outflows[j]) * factors[j]);
    }
    factors.swap(next);
    reversed.moves.halo.update<double>(factors, std::span(factors).subspan(owned));
    meter_.add(entries_);
  }
  multiply_by(std::span(factors).first(owned));
}

void Perron::noda_step() {
  if (doob_->spread == 0 || !meter_.allows(8 * entries_)) return;
  if (stage_ == Stage::modest_elimination && !noda_by_elimination()) {
    const bool wide = automatic() && calls_for_multigrid(shape_, block_.states());
    stage_ = wide ? Stage::mesh_levels : Stage::sweeps;
  }
  if (stage_ != Stage::modest_elimination) noda_by_iteration();
}

bool Perron::noda_by_elimination() {
  const Communicator& communicator = block_.communicator();
  const auto elimination = eliminate(doob_->block.system());
  if (!elimination || !meter_.allows(8 * entries_)) return false;
  // A solve costs little beside the elimination, so one shift serves several.
  constexpr int solves = 4;
  Buffer<Extended> factors(block_.owned(), 1);
  for (int solve = 0; solve < solves; ++solve) {
    for (Index j = 0; j < block_.owned(); ++j) factors[j] /= doob_->block.rates[j];
    elimination->solve(factors);
  }
  const Buffer<Extended> before = guess_;
  for (Index j = 0; j < block_.owned(); ++j) guess_[j] *= factors[j];
  const double spread = doob_->spread;
  refresh();
  if (doob_->spread <= spread / 2 || spread < 1e-6 * scale()) return true;

  // Once the shift is right, the response to a reward in one heavy state has ν's decay everywhere.
  const Buffer<std::uint8_t> others = all_but_heaviest(communicator, distribution());
  for (Index j = 0; j < block_.owned(); ++j) factors[j] = others[j] == 0 ? 1 : 0;
  elimination->solve(factors);
  for (Index j = 0; j < block_.owned(); ++j) factors[j] *= before[j];
  consider(factors, [&](const ReversedDoob& doob) { return doob.spread < doob_->spread / 2; });
  return true;
}

void Perron::noda_by_iteration() {
  const Communicator& communicator = block_.communicator();
  Block& reversed = doob_->block;
  const double spread = doob_->spread;
  // Near the eigenvalue the system is all but singular, which only `auto` can cope with.
  const double margin = std::max(spread / 64, (automatic() ? 1e-12 : 1.0 / 32) * scale());
  long double total = 0;
  double fastest = 0;
  for (Index j = 0; j < block_.owned(); ++j) {
    total += reversed.exits[j] * reversed.rates[j];
    fastest = std::max(fastest, reversed.rates[j]);
  }
  // With the mean exit as the reward the factors are near 1, so their difference from 1 is sought.
  const auto mean = static_cast<double>(communicator.sum(total) / block_.states());
  Buffer<double> b(block_.owned());
  for (Index j = 0; j < block_.owned(); ++j) {
    b[j] = mean / reversed.rates[j] - reversed.exits[j];
    reversed.exits[j] += margin / reversed.rates[j];
  }
  Buffer<double> factors(block_.owned(), 0);
  const double target =
      0.01 * std::min(mean + margin, spread) / (communicator.max(fastest) + margin);
  const bool solved =
      BlockSolver(reversed, {}, options_, meter_, stage_, stage_).approximate(b, factors, target);
  for (Index j = 0; j < block_.owned(); ++j) {
    factors[j] = std::max(1 + factors[j], (mean + margin) / (reversed.rates[j] + margin));
  }
  const Buffer<Extended> before = guess_;
  multiply_by(factors);
  if (solved || doob_->spread <= spread / 2) return;
  if (automatic()) stage_ = stage_ == Stage::sweeps ? Stage::mesh_levels : Stage::multigrid;
  if (doob_->spread <= spread || !meter_.allows(entries_)) return;
  guess_ = before;
  refresh();
}

}  // namespace valuerank
