#include "valuerank/kernels/cash_flow.hpp"

#include <numeric>

namespace valuerank {
namespace {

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

CashFlow::CashFlow(const Equation& equation, Index ghosts, double relaxation)
    : states_(equation.rows()), left_behind_(1 - relaxation) {
  const Count sources = Count{states_} + ghosts;
  // Counted two places up, so that filling leaves each source's end one place up.
  Buffer<Index> offsets(sources + 2, 0);
  for_each_edge(equation, [&](Index source, Index, double) { ++offsets[source + 2]; });
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  edges_.resize(offsets.back());
  for_each_edge(equation, [&](Index source, Index row, double value) {
    edges_[offsets[source + 1]++] = {row, equation.factor * value};
  });

  sources_.resize(sources + 1);
  for (Count i = 0; i <= sources; ++i) sources_[i] = {offsets[i], offsets[i + 1] - offsets[i], 0};
  for (Index row = 0; row < states_; ++row) {
    if (!equation.is_active(row)) continue;
    Source& source = sources_[row];
    const auto loops = std::ranges::count(equation.matrix.local.columns_of(row), row);
    source.cost = std::max<Index>(source.cost + static_cast<Index>(loops), 1);
    source.step = relaxation / equation.pivot(row);
    total_cost_ += source.cost;
  }
}

double CashFlow::inflow(Index source, std::span<const double> weights) const {
  double sum = 0;
  for (const Edge& edge : edges_of(source)) sum += edge.weight * weights[edge.target];
  return sum;
}

}  // namespace valuerank
