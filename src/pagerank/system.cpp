#include "pagerank/system.hpp"

#include <array>

namespace valuerank {

System::System(const Equation& equation, const Partition& partition, std::span<const Index> ghosts,
               const Halo& halo)
    : equation_(equation), partition_(partition), ghosts_(ghosts), halo_(halo) {
  const SplitRows& matrix = equation.matrix;
  std::array<Count, 2> counts{owned(), matrix.entries()};
  for (Index i = 0; i < std::ssize(equation.active); ++i) {
    if (!equation.is_active(i)) counts = {counts[0] - 1, counts[1] - matrix.length(i)};
  }
  communicator().sum_each<Count>(counts);
  active_states_ = counts[0];
  // Work must add up even where there is nothing to read.
  active_entries_ = std::max<Count>(counts[1], 1);
}

System System::restricted_to(std::span<const std::uint8_t> active) const {
  Equation restricted = equation_;
  restricted.active = active;
  System part(restricted, partition_, ghosts_, halo_);
  part.leak_ = leak_;
  return part;
}

ResidualSummary System::residual(std::span<const double> b, std::span<const double> x,
                                 std::span<double> residual, std::span<double> rounding) const {
  return over_ranks(compute_residual(equation_, b, x, halo_.ghost_values(x), residual, rounding));
}

ResidualSummary System::residual_of_zero(std::span<const double> b,
                                         std::span<double> residual) const {
  return over_ranks(valuerank::residual_of_zero(equation_, b, residual));
}

ResidualSummary System::over_ranks(const ResidualSummary& own) const {
  std::array greatest{own.greatest, -own.least, own.greatest_rounding, own.greatest_magnitude};
  std::array sums{own.sum, own.absolute_sum, own.total_rounding, own.total};
  communicator().max_each<double>(greatest);
  communicator().sum_each<double>(sums);
  return {.greatest = greatest[0],
          .least = -greatest[1],
          .sum = sums[0],
          .absolute_sum = sums[1],
          .greatest_rounding = greatest[2],
          .total_rounding = sums[2],
          .greatest_magnitude = greatest[3],
          .total = sums[3]};
}

}  // namespace valuerank
