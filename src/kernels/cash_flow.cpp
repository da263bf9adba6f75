#include "valuerank/kernels/cash_flow.hpp"

#include <numeric>

namespace valuerank {
namespace {

// Never above the true value, so that the single-precision operator is a contraction too.
float rounded_down(double value) { return static_cast<float>(value * (1 - 0x1p-24)); }

// Calls visit(source, row, entry of M) for the active rows, self-loops left out.
template <class Visit>
void for_each_edge(const Equation& equation, Visit visit) {
  const RowsView& local = equation.matrix.local;
  const RowsView& remote = equation.matrix.remote;
  for (Index row = 0; row < equation.rows(); ++row) {
    if (!equation.is_active(row)) continue;
    for (Index k = local.offsets[row]; k < local.offsets[row + 1]; ++k) {
      if (local.columns[k] != row) visit(local.columns[k], row, local.values[k]);
    }
    for (Index k = remote.offsets[row]; k < remote.offsets[row + 1]; ++k) {
      visit(equation.rows() + remote.columns[k], row, remote.values[k]);
    }
  }
}

}  // namespace

CashFlow::CashFlow(const Equation& equation, Index ghosts)
    : offsets_(Count{equation.rows()} + ghosts + 2, 0), inverse_pivots_(equation.rows(), 0) {
  // Counted two places up, so that filling leaves each source's end one place up.
  for_each_edge(equation, [&](Index source, Index, double) { ++offsets_[source + 2]; });
  std::inclusive_scan(offsets_.begin(), offsets_.end(), offsets_.begin());
  edges_.resize(offsets_.back());
  for_each_edge(equation, [&](Index source, Index row, double value) {
    edges_[offsets_[source + 1]++] = {row, rounded_down(equation.factor * value)};
  });
  for (Index row = 0; row < equation.rows(); ++row) {
    if (equation.is_active(row)) inverse_pivots_[row] = rounded_down(1 / equation.pivot(row));
  }
}

float CashFlow::inflow(Index source, std::span<const float> weights) const {
  float sum = 0;
  for (Index k = offsets_[source]; k < offsets_[source + 1]; ++k) {
    sum += edges_[k].weight * weights[edges_[k].target];
  }
  return sum;
}

}  // namespace valuerank
