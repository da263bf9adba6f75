#pragma once

#include <memory>

#include "pagerank/blocks/block_solver.hpp"

namespace valuerank {

/// Poisson's equation g + h = r + P·h on a closed class, for its gain g and a bias h.
///
/// The chain is cut into cycles at a state that it visits often. The gain is then the reward of a
/// cycle over its length, and both are values until that state is hit. Whatever h is, the gain lies
/// between the least and the greatest entry of r + P·h - h. All is collective over the block's
/// ranks.
class Poisson {
 public:
  Poisson(const Block& closed, const SolverOptions& options, WorkMeter& meter);
  /// Cuts where `guess` is greatest, and solves by no way beyond `last`.
  Poisson(const Block& closed, Buffer<double> guess, const SolverOptions& options, WorkMeter& meter,
          BlockSolver::Stage last);
  /// For a first attempt: cuts where a short walk or detailed balance suggests. Nothing, unless
  /// that state turns out to be visited about as often as the average one.
  static std::unique_ptr<Poisson> in_haste(const Block& closed, const SolverOptions& options,
                                           WorkMeter& meter);

  struct Gain {
    double value;
    /// The largest |r - g + P·h - h| as computed, and how far that may be from the exact one.
    double residual, rounding;

    [[nodiscard]] double error() const { return residual + rounding; }
  };

  /// Sets `bias` to an h that is 0 where the cycles are cut. It stops at a residual of `target`, or
  /// where it can do no better.
  Gain solve(std::span<const double> rewards, std::span<double> bias, double target);
  /// The same to the last digits that the chain's own rounding leaves: the residual, which `bias`
  /// has too few digits to remove, is solved for once more.
  Gain solve_sharply(std::span<const double> rewards, std::span<double> bias);
  /// The gain as the reward of one cycle over its length, where the class can be eliminated. Its
  /// error is relative to the gain of |r|, however rarely the chain comes by its rewards.
  std::optional<Gain> by_renewal(std::span<const double> rewards);
  /// Gives a bias the stationary mean 0, and returns a bound on the mean that is left.
  double centre(std::span<double> bias, double tolerance);

  /// A bound on the expected steps from any state to the cut, or infinity.
  [[nodiscard]] double longest_wait() const { return longest_wait_; }

 private:
  [[nodiscard]] double weighed(std::span<const double> values) const;
  Gain measure(std::span<const double> rewards, double gain, std::span<const double> bias);
  // The same with the gain that suits the bias.
  Gain fit_gain(std::span<const double> rewards, double guess, std::span<const double> bias);

  const Block& block_;
  WorkMeter& meter_;
  System whole_;
  Buffer<double> weights_;
  double weights_error_ = 2;  // Their l1 distance from μ is no greater.
  Buffer<std::uint8_t> uncut_;
  BlockSolver solver_;
  Buffer<double> waits_;
  bool checks_steps_;
  bool eliminated_ = false;  // Whether the waits are exact but for rounding.
  double cycle_length_ = 0;
  double longest_wait_;
  Buffer<double> residual_;  // Per jump, as `measure` has left it.
};

/// Collective. The sum of b over one cycle from the unmarked state, given the sums until it is hit.
double over_cycle(const Block& block, std::span<const std::uint8_t> uncut,
                  std::span<const double> b, std::span<const double> until_cut);

}  // namespace valuerank
