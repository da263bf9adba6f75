#include "sampling/draws.hpp"

#include <cmath>
#include <numeric>

namespace valuerank {

Successors::Successors(const Chain& chain) {
  const Graph& graph = chain.transitions();
  const Index owned = graph.partition().owned();
  graph.communicator().agree([&] {
    cumulative_.reserve(owned, graph.rows().entries());
    for (Index i = 0; i < owned; ++i) {
      long double sum = 0;
      graph.for_each_entry(i, [&](Index successor, double probability) {
        sum += probability;
        cumulative_.add(successor, static_cast<double>(sum));
      });
      cumulative_.end_row();
    }
  });
}

Lottery::Lottery(const Partition& partition, std::span<const double> weights)
    : first_(partition.first()) {
  const Communicator& communicator = partition.communicator();
  const double heaviest = communicator.max(weights.empty() ? 0 : std::ranges::max(weights));
  Tickets sold = 0;
  communicator.agree([&] {
    state_ends_.reserve(weights.size());
    for (const double weight : weights) {
      if (!(weight >= 0 && heaviest > 0 && std::isfinite(heaviest))) {
        throw Error(Fault::bad_input, "restart weights must be finite, not negative and not all 0");
      }
      sold += static_cast<Tickets>(weight / heaviest * 0x1p80);
      state_ends_.push_back(sold);
    }
  });
  rank_ends_ = communicator.gather_all(sold);
  std::partial_sum(rank_ends_.begin(), rank_ends_.end(), rank_ends_.begin());
  const Tickets sold_before = rank_ends_[communicator.rank()] - sold;
  for (Tickets& end : state_ends_) end += sold_before;
}

}  // namespace valuerank
