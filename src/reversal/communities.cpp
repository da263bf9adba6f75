#include "reversal/communities.hpp"

#include <cmath>
#include <map>

#include "pagerank/blocks/each_class.hpp"
#include "reversal/distribution.hpp"
#include "valuerank/model/entry_list.hpp"
#include "valuerank/parallel/look_up.hpp"

namespace valuerank {

std::optional<Communities> Communities::of(const Block& closed) {
  constexpr double weak = 0.01;  // Of the state's likeliest move.
  const Moves& moves = closed.moves;
  SparseRows strong;
  strong.reserve(moves.owned(), moves.rows().entries());
  for (Index i = 0; i < moves.owned(); ++i) {
    double greatest = 0;
    moves.for_each(i,
                   [&](Index /*place*/, double weight) { greatest = std::max(greatest, weight); });
    moves.for_each(i, [&](Index place, double weight) {
      if (weight >= weak * greatest) strong.add(moves.state_at(place), 1);
    });
    strong.end_row();
  }
  if (!moves.communicator().any(std::ssize(strong.columns) < moves.rows().entries())) return {};
  Classes parts = find_classes(Graph(moves.partition, std::move(strong)));
  if (parts.recurrent_count < 2) return {};
  return Communities(closed, std::move(parts));
}

Buffer<std::uint8_t> Communities::all_but_centres(const Flows& flows) const {
  struct Candidate {
    Index part, state;
    long double flow;
  };
  const auto heaviest_of = [](auto for_each_candidate) {
    std::map<Index, Candidate> best;
    for_each_candidate([&](const Candidate& candidate) {
      Candidate& holder = best.try_emplace(candidate.part, candidate).first->second;
      if (candidate.flow > holder.flow) holder = candidate;
    });
    std::vector<Candidate> winners;
    winners.reserve(best.size());
    for (const auto& entry : best) winners.push_back(entry.second);
    return winners;
  };
  const Partition& partition = block_.moves.partition;
  const Communicator& communicator = partition.communicator();
  const std::vector<Candidate> own = heaviest_of([&](auto offer) {
    for (Index i = 0; i < block_.owned(); ++i) {
      if (parts_.level[i] == 0)
        offer({parts_.class_of[i], partition.first() + i, flows.values()[i]});
    }
  });
  const std::vector<Candidate> centres = heaviest_of([&](auto offer) {
    const auto judge = [&](const Candidate& c) {
      return static_cast<int>(c.part % communicator.size());
    };
    for (const Candidate& candidate : communicator.route<Candidate>(own, judge).items)
      offer(candidate);
  });
  Buffer<std::uint8_t> marks(block_.owned(), 1);
  const auto owner = [&](const Candidate& centre) { return partition.owner(centre.state); };
  for (const Candidate& centre : communicator.route<Candidate>(centres, owner).items) {
    marks[centre.state - partition.first()] = 0;
  }
  return marks;
}

double Communities::rebalance(Flows& flows, const SolverOptions& options, WorkMeter& meter) const {
  constexpr double least_flow = 1e-300;
  const Moves& moves = block_.moves;
  const Communicator& communicator = moves.communicator();
  const Buffer<Index> part_at = moves.at_places<Index>(parts_.class_of);
  EntryList between;
  bool uncertain = false;
  for (Index i = 0; i < moves.owned(); ++i) {
    moves.for_each(i, [&](Index place, double weight) {
      if (part_at[place] == part_at[i]) return;
      between.add(part_at[i], part_at[place],
                  std::max(static_cast<double>(flows.values()[i] * weight), least_flow));
    });
  }
  // With the flows as its rates, the chain of parts has the factors for its stationary
  // distribution.
  const Block coarse = whole_block(std::move(between).assemble(communicator, parts_.count, false));
  for (const double outflow : coarse.rates) uncertain |= outflow < 1e10 * least_flow;
  SolverOptions coarse_options = automatic_like(options);
  coarse_options.tolerance = options.tolerance / 8;
  const Untraced untraced(meter);
  const Distribution shares = stationary_distribution(coarse, {}, coarse_options, meter);

  Buffer<double> factors(moves.owned());
  look_up(
      coarse.moves.partition, parts_.class_of, [&](Index part) { return shares.values[part]; },
      [&](std::size_t i, double share) { factors[i] = std::max(share, least_flow); });
  const Buffer<double> before = flows.distribution();
  flows.scale(factors);
  const Buffer<double> after = flows.distribution();
  double moved = 0;
  for (Index i = 0; i < moves.owned(); ++i) moved += std::abs(after[i] - before[i]);
  return communicator.sum(
      uncertain || !shares.outcome.converged ? std::numeric_limits<double>::infinity() : moved);
}

}  // namespace valuerank
