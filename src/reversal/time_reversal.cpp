#include "reversal/time_reversal.hpp"

namespace valuerank {

Chain time_reversal(const Block& block, std::span<const double> weights) {
  const Moves inflows = block.moves.transposed();
  Buffer<long double> flows(block.owned());
  for (Index i = 0; i < block.owned(); ++i)
    flows[i] = static_cast<long double>(weights[i]) * block.rates[i];
  flows = inflows.at_places<long double>(flows);

  SparseRows rows;
  rows.reserve(block.owned(), inflows.rows().entries() + block.owned());
  for (Index j = 0; j < block.owned(); ++j) {
    rows.add(inflows.state_at(j), block.stays[j]);
    inflows.for_each(j, [&](Index place, double jump) {
      rows.add(inflows.state_at(place), static_cast<double>(flows[place] * jump / weights[j]));
    });
    rows.end_row();
  }
  return Chain(Graph(inflows.partition, std::move(rows)));
}

}  // namespace valuerank
