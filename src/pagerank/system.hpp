#pragma once

#include <algorithm>
#include <span>

#include "valuerank/kernels/equation.hpp"
#include "valuerank/kernels/residual.hpp"
#include "valuerank/model/graph.hpp"

namespace valuerank {

/// The distributed operator I - c·M, or its restriction to the active states. It owns nothing.
class System {
 public:
  /// Collective.
  System(const Equation& equation, const Partition& partition, std::span<const Index> ghosts,
         const Halo& halo);

  /// Collective. Over a graph, which must outlive it.
  System(const Graph& matrix, double factor, Unknowns unknowns,
         std::span<const std::uint8_t> active = {})
      : System({matrix.rows(), factor, unknowns, active}, matrix.partition(), matrix.ghosts(),
               matrix.halo()) {}

  /// Collective. The same operator with only the marked states unknown.
  [[nodiscard]] System restricted_to(std::span<const std::uint8_t> active) const;

  [[nodiscard]] const Equation& equation() const { return equation_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] const Communicator& communicator() const { return partition_.communicator(); }
  [[nodiscard]] std::span<const Index> ghosts() const { return ghosts_; }
  [[nodiscard]] const Halo& halo() const { return halo_; }

  [[nodiscard]] Index owned() const { return equation_.rows(); }
  [[nodiscard]] double factor() const { return equation_.factor; }
  /// No solution is more than 1/leak times as large as its b: in the largest entry for values, and
  /// in the l1 norm for mass. It is 0 where no such bound is known.
  [[nodiscard]] double leak() const { return leak_; }
  /// Records a proof that the chain leaves the system within so many steps on average.
  void set_horizon(double steps) { leak_ = std::max(leak_, 1 / steps); }
  [[nodiscard]] bool of_values() const { return equation_.unknowns == Unknowns::values; }
  [[nodiscard]] bool whole() const { return active_states_ == partition_.states(); }
  /// Over all ranks.
  [[nodiscard]] Count active_states() const { return active_states_; }
  [[nodiscard]] Count active_entries() const { return active_entries_; }

  /// Collective. Sets `residual` to b + c·M·x - x and summarises it over all ranks. See
  /// `compute_residual`.
  ResidualSummary residual(std::span<const double> b, std::span<const double> x,
                           std::span<double> residual, std::span<double> rounding = {}) const;
  /// Collective. The same for an x that is zero everywhere, at no cost in passes.
  ResidualSummary residual_of_zero(std::span<const double> b, std::span<double> residual) const;

 private:
  [[nodiscard]] ResidualSummary over_ranks(const ResidualSummary& own) const;

  Equation equation_;
  const Partition& partition_;
  std::span<const Index> ghosts_;
  const Halo& halo_;
  double leak_ = 1 - equation_.factor;
  Count active_states_ = 0;
  Count active_entries_ = 0;
};

}  // namespace valuerank
