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
      y_(closed.owned()),
      history_(closed.owned()),
      residual_(closed.owned()) {
  const auto usable = [](double guess) { return guess > 0 && guess <= 1; };
  const bool guessed = closed.communicator().any(std::ranges::any_of(start, usable));
  for (Index i = 0; i < closed.owned(); ++i) {
    y_[i] = !guessed           ? 1
            : usable(start[i]) ? static_cast<long double>(start[i]) * closed.rates[i]
                               : 0;
  }
  options_.stationary = history_;
  measure();
  allow(Means::sweeps);
}

void Flows::allow(Means means) {
  // Multigrid and other preconditioners need a matrix with an inverse. With a trace of a discount a
  // correction is a step of inverse iteration, which gains the spectral gap over that trace.
  const bool automatic = options_.method == Method::automatic;
  const bool inverts = automatic ? means != Means::sweeps : options_.method == Method::petsc;
  refiner_.reset();
  system_.emplace(Equation{inflows_.rows(), inverts ? 1 - 1e-12 : 1, Unknowns::mass, {}},
                  inflows_.partition, inflows_.ghosts, inflows_.halo);
  refiner_.emplace(*system_, options_,
                   automatic ? make_sweep_corrector(*system_, options_.tuning, means) : nullptr);
}

void Flows::measure() {
  const Communicator& communicator = block_.communicator();
  long double total = 0;
  // A correction may hold any multiple of the solution, or nearly so of its part in one community.
  // That can turn entries over, and leaves their proportions right.
  for (long double& flow : y_) total += flow = std::abs(flow);
  const long double scale = 1 / communicator.sum(total);
  for (long double& flow : y_) flow *= scale;

  const Buffer<long double> known = inflows_.at_places<long double>(y_);
  std::array<double, 2> sums{};
  for (Index i = 0; i < block_.owned(); ++i) {
    inflows_.prefetch(i, known);
    long double in = 0;
    inflows_.for_each(i, [&](Index place, double weight) { in += known[place] * weight; });
    residual_[i] = static_cast<double>(in - y_[i] * block_.moves.row_sum(i));
    history_[i] = static_cast<double>(y_[i]);
    sums[0] += std::abs(residual_[i]);
    sums[1] += static_cast<double>(in) * (inflows_.rows().length(i) + 1) +
               history_[i] * (block_.moves.rows().length(i) + 1);
  }
  communicator.sum_each<double>(sums);
  norm_ = sums[0] * (1 + 1e-6);
  rounding_ = sums[1] * static_cast<double>(std::numeric_limits<long double>::epsilon()) / 2;
  meter_.add(communicator.sum(inflows_.rows().entries()));
}

bool Flows::balance(double wanted) {
  while (imbalance() > wanted && norm_ > rounding_) {
    if (!meter_.allows(4 * system_->active_entries())) return false;
    // The correction is in doubles, and can be as large as y.
    const double target = std::max({(wanted - rounding_) / 2, rounding_ / 4, norm_ * 4e-15});
    Buffer<double> correction(y_.size(), 0);
    Iterate iterate(*system_, residual_, correction, Goal::of_norm(target), meter_);
    const double left = refiner_->run(iterate).residual;
    if (!(left < norm_)) return false;

    for (Index i = 0; i < block_.owned(); ++i) y_[i] += correction[i];
    const double before = norm_;
    measure();
    if (!(norm_ <= before / 2) && imbalance() > wanted) return false;
  }
  return true;
}

void Flows::scale(std::span<const double> factors) {
  for (Index i = 0; i < block_.owned(); ++i) y_[i] *= factors[i];
  measure();
}

double Flows::steps_per_jump() const {
  long double steps = 0;
  for (Index i = 0; i < block_.owned(); ++i) steps += y_[i] / block_.rates[i];
  return static_cast<double>(block_.communicator().sum(steps));
}

Buffer<double> Flows::distribution() const {
  const long double total = steps_per_jump();
  Buffer<double> shares(y_.size());
  for (Index i = 0; i < block_.owned(); ++i)
    shares[i] = static_cast<double>(y_[i] / block_.rates[i] / total);
  return shares;
}

}  // namespace valuerank
