#include "reversal/communities.hpp"

#include <cmath>
#include <map>

#include "pagerank/blocks/each_class.hpp"
#include "pagerank/kept.hpp"
#include "reversal/distribution.hpp"
#include "valuerank/model/entry_list.hpp"
#include "valuerank/parallel/look_up.hpp"

namespace valuerank {

namespace {

Classes strong_classes(const Moves& moves, std::span<const std::uint8_t> rare_at) {
  constexpr double weak = 0.01;  // Of the state's likeliest move.
  SparseRows strong;
  strong.reserve(moves.owned(), moves.rows().entries());
  for (Index i = 0; i < moves.owned(); ++i) {
    double greatest = 0;
    moves.for_each(i,
                   [&](Index /*place*/, double weight) { greatest = std::max(greatest, weight); });
    moves.for_each(i, [&](Index place, double weight) {
      if (weight >= weak * greatest && rare_at[place] == 0) strong.add(moves.state_at(place), 1);
    });
    strong.end_row();
  }
  return find_classes(Graph(moves.partition, std::move(strong)));
}

}  // namespace

std::optional<Communities> Communities::of(const Block& closed, const Flows& rough,
                                           Index least_closed) {
  // An iteration leaves few digits in a flow below this part of the mean.
  constexpr double rare = 1e-3;
  Buffer<std::uint8_t> marks(closed.owned());
  for (Index i = 0; i < closed.owned(); ++i)
    marks[i] = static_cast<std::uint8_t>(rough.values()[i] * closed.states() < rare);
  marks = closed.moves.at_places<std::uint8_t>(marks);
  Classes parts = strong_classes(closed.moves, marks);
  if (parts.count > closed.states() / 2) {
    std::ranges::fill(marks, 0);
    parts = strong_classes(closed.moves, marks);
    least_closed = 2;
  }
  if (parts.count < 2 || parts.recurrent_count < least_closed) return {};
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
      if (parts_.size[i] > 1) offer({parts_.class_of[i], partition.first() + i, flows.values()[i]});
    }
  });
  const std::vector<Candidate> centres = heaviest_of([&](auto offer) {
    const auto judge = [&](const Candidate& c) {
      return static_cast<int>(c.part % communicator.size());
    };
    for (const Candidate& candidate : communicator.route<Candidate>(own, judge).items)
      offer(candidate);
  });
  Buffer<std::uint8_t> marks(block_.owned());
  for (Index i = 0; i < block_.owned(); ++i)
    marks[i] = static_cast<std::uint8_t>(parts_.size[i] > 1);
  const auto owner = [&](const Candidate& centre) { return partition.owner(centre.state); };
  for (const Candidate& centre : communicator.route<Candidate>(centres, owner).items) {
    marks[centre.state - partition.first()] = 0;
  }
  return marks;
}

// A part's residual may all lie in the states that its outflow comes from.
double Communities::doubt_of_outflows(const Flows& flows, const Block& coarse,
                                      std::span<const Index> part_at) const {
  struct Sums {
    Index part;
    double residual, leaving;
  };
  std::map<Index, Sums> own;
  for (Index i = 0; i < block_.owned(); ++i) {
    if (parts_.size[i] == 1) continue;
    Sums& sums = own.try_emplace(part_at[i], Sums{part_at[i], 0, 0}).first->second;
    sums.residual += std::abs(flows.residual()[i]);
    block_.moves.for_each(i, [&](Index place, double weight) {
      sums.leaving += part_at[place] != part_at[i] ? weight : 0;
    });
  }
  std::vector<Sums> listed;
  listed.reserve(own.size());
  for (const auto& entry : own) listed.push_back(entry.second);
  const Partition& partition = coarse.moves.partition;
  std::vector<Sums> totals(coarse.owned(), Sums{});
  const auto owner = [&](const Sums& sums) { return partition.owner(sums.part); };
  for (const Sums& sums : partition.communicator().route<Sums>(listed, owner).items) {
    totals[sums.part - partition.first()].residual += sums.residual;
    totals[sums.part - partition.first()].leaving += sums.leaving;
  }
  double doubt = 0;
  for (Index k = 0; k < coarse.owned(); ++k)
    doubt += 4 * totals[k].residual * (totals[k].leaving / coarse.rates[k]);
  return partition.communicator().sum(doubt);
}

Communities::Change Communities::rebalance(Flows& flows, const SolverOptions& options,
                                           WorkMeter& meter) const {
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
  OwnedRows assembled = std::move(between).assemble(communicator, parts_.count, false);
  const Block coarse = whole_block(Graph(assembled.partition, std::move(assembled.rows)));
  for (const double outflow : coarse.rates) uncertain |= outflow < 1e10 * least_flow;
  SolverOptions coarse_options;
  coarse_options.tolerance = options.tolerance / 8;
  const Untraced untraced(meter);
  const Scope aside(meter.checkpoint());
  const Distribution shares = stationary_distribution(coarse, {}, coarse_options, meter);

  const double doubt = doubt_of_outflows(flows, coarse, part_at);
  Buffer<double> factors(moves.owned());
  look_up(
      coarse.moves.partition, parts_.class_of, [&](Index part) { return shares.values[part]; },
      [&](std::size_t i, double share) { factors[i] = std::max(share, least_flow); });
  const Buffer<double> before = flows.distribution();
  flows.scale(factors);
  const bool known = !communicator.any(uncertain) && shares.outcome.converged;
  return {l1_distance(communicator, before, flows.distribution()), known ? doubt : 2};
}

}  // namespace valuerank
