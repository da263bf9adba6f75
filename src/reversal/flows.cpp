#include "reversal/flows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace valuerank {

Flows::Flows(const Block& closed, const Moves& inflows, std::span<const double> start,
             SolverOptions options, WorkMeter& meter)
    : block_(closed),
      inflows_(inflows),
      options_(std::move(options)),
      meter_(meter),
      y_(closed.owned() + inflows.ghosts.size()),
      lacks_(closed.owned()),
      history_(y_.size()),
      residual_(closed.owned()),
      kept_(meter.checkpoint(), "flows", closed.owned(), [this](std::span<double> y) {
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = static_cast<double>(y_[i] + y[i]);
      }) {
  const auto usable = [](double guess) { return guess > 0 && guess <= 1; };
  const bool guessed = closed.communicator().any(std::ranges::any_of(start, usable));
  for (Index i = 0; i < closed.owned(); ++i) {
    y_[i] = !guessed           ? 1
            : usable(start[i]) ? static_cast<long double>(start[i]) * closed.rates[i]
                               : 0;
    lacks_[i] = static_cast<double>(1 - closed.moves.row_sum(i));
  }
  if (const std::optional<Buffer<double>> earlier = kept_.recall()) {
    std::ranges::copy(*earlier, y_.begin());
    resumed_ = true;
  }
  options_.stationary = std::span(history_).first(closed.owned());
  measure(guessed || resumed_ ? 0 : 1);
  allow(Means::sweeps);
}

void Flows::allow(Means means) {
  // Multigrid and other preconditioners need a matrix with an inverse. With a trace of a discount a
  // correction is a step of inverse iteration, which gains the spectral gap over that trace.
  const bool automatic = options_.method == Method::automatic;
  const bool inverts = automatic ? means != Means::sweeps : options_.method == Method::petsc;
  checks_steps_ = !automatic || inverts;
  refiner_.reset();
  system_.emplace(Equation{inflows_.rows(), inverts ? 1 - 1e-12 : 1, Unknowns::mass, {}},
                  inflows_.partition, inflows_.ghosts, inflows_.halo);
  refiner_.emplace(*system_, options_,
                   automatic ? make_sweep_corrector(*system_, options_.tuning, means) : nullptr);
}

void Flows::use(std::unique_ptr<Corrector> corrector) {
  allow(Means::sweeps);
  if (corrector) refiner_.emplace(*system_, options_, std::move(corrector));
}

void Flows::measure(double expected) {
  const Communicator& communicator = block_.communicator();
  const Index owned = block_.owned();
  const std::span own = std::span(y_).first(owned);
  long double total = 0;
  // A correction may hold any multiple of the solution, or nearly so of its part in one community.
  // That can turn entries over, and leaves their proportions right.
  for (const long double flow : own) total += std::abs(flow);
  const long double scale = 1 / communicator.sum(total);
  long double steps = 0;
  for (Index i = 0; i < owned; ++i) {
    const long double flow = y_[i] = std::abs(y_[i]) * scale;
    steps += flow / block_.rates[i];
    history_[i] = static_cast<double>(flow);
  }
  steps_per_jump_ = static_cast<double>(communicator.sum(steps));
  kept_.settle();
  // Doubles are twice as fast, and will do while the imbalance is large.
  constexpr double coarse = 1e-11;
  if (expected > 10 * coarse) {
    find_residual<double>(history_);
    if (norm_ > coarse) return;
  }
  find_residual<long double>(y_);
}

template <class Real>
void Flows::find_residual(std::span<Real> y) {
  const Communicator& communicator = block_.communicator();
  const Index owned = block_.owned();
  inflows_.halo.update<Real>(y, y.subspan(owned));
  const SplitRows inflows = inflows_.rows();
  const SplitRows outflows = block_.moves.rows();
  std::array<double, 2> sums{};
  for (Index i = 0; i < owned; ++i) {
    const Real in = row_product<Real>(inflows.local, i, y.data()) +
                    row_product<Real>(inflows.remote, i, y.data() + owned);
    residual_[i] = static_cast<double>((in - y[i]) + y[i] * lacks_[i]);
    sums[0] += std::abs(residual_[i]);
    sums[1] +=
        static_cast<double>(in) * (inflows.length(i) + 1) + history_[i] * (outflows.length(i) + 1);
  }
  communicator.sum_each<double>(sums);
  // Doubles round the sums, and y itself.
  norm_ = sums[0] * (1 + 1e-6) + (std::is_same_v<Real, double> ? 2 * unit_roundoff * sums[1] : 0);
  rounding_ = sums[1] * static_cast<double>(std::numeric_limits<long double>::epsilon()) / 2;
  meter_.add(communicator.sum(inflows.entries()));
}

bool Flows::balance(double wanted) {
  while (imbalance() > wanted && norm_ > rounding_) {
    if (!meter_.allows(4 * system_->active_entries())) return false;
    // The correction is in doubles, and can be as large as y.
    const double target = std::max({(wanted - rounding_) / 2, rounding_ / 4, norm_ * 4e-15});
    Buffer<double> correction(block_.owned(), 0);
    Iterate iterate(*system_, residual_, correction, Goal::of_norm(target), meter_);
    if (const Kept part(meter_.checkpoint(), "flows", correction); checks_steps_) {
      if (!(refiner_->run(iterate).residual < norm_)) return false;
    } else {
      refiner_->correct(iterate, target);
      const auto finite = [](double change) { return std::isfinite(change); };
      if (block_.communicator().any(!std::ranges::all_of(correction, finite))) return false;
    }

    for (Index i = 0; i < block_.owned(); ++i) y_[i] += correction[i];
    const double before = norm_;
    // Single sweeps gain about five digits.
    measure(checks_steps_ ? target : std::max(target, before * 1e-5));
    if (!(norm_ <= before / 2) && imbalance() > wanted && std::exchange(checks_steps_, true))
      return false;
  }
  return true;
}

void Flows::scale(std::span<const double> factors) {
  for (Index i = 0; i < block_.owned(); ++i) y_[i] *= factors[i];
  measure(0);
}

Buffer<double> Flows::distribution() const {
  const long double total = steps_per_jump();
  Buffer<double> shares(block_.owned());
  for (Index i = 0; i < block_.owned(); ++i)
    shares[i] = static_cast<double>(y_[i] / block_.rates[i] / total);
  return shares;
}

}  // namespace valuerank
