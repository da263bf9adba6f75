#include "valuerank/reversal/stationary.hpp"

#include <algorithm>
#include <cmath>

#include "pagerank/blocks/each_class.hpp"
#include "pagerank/blocks/tally.hpp"
#include "reversal/distribution.hpp"
#include "reversal/structure.hpp"

namespace valuerank {
namespace {

// Collective over the block's ranks. The l1 norm of ν·Q - λ·ν.
double eigen_residual(const Block& block, std::span<const double> distribution, double loss) {
  const Moves& moves = block.moves;
  Buffer<double> balance(moves.owned() + moves.ghosts.size(), 0);
  for (Index i = 0; i < moves.owned(); ++i) {
    const double flow = distribution[i] * block.rates[i];
    balance[i] += loss * distribution[i] - flow;
    moves.for_each(i, [&](Index place, double weight) { balance[place] += flow * weight; });
  }
  moves.halo.reduce<double>(std::span(balance).subspan(moves.owned()), balance,
                            [](double& sum, double more) { sum += more; });
  double norm = 0;
  for (Index i = 0; i < moves.owned(); ++i) norm += std::abs(balance[i]);
  return block.communicator().sum(norm);
}

}  // namespace

Stationary stationary(Chain chain, const SolverOptions& options,
                      std::optional<Buffer<double>> initial) {
  const Graph& graph = chain.transitions();
  const Communicator& communicator = graph.communicator();
  const Index owned = graph.partition().owned();
  Classes classes = find_classes(graph);
  Buffer<double> values = initial ? std::move(*initial) : Buffer<double>(owned, 0);
  Buffer<double> lambdas(owned, std::numeric_limits<double>::quiet_NaN());
  WorkMeter meter(std::max<Count>(graph.entries(), 1), options);
  Tally tally;
  double bound = 0;
  double residual = 0;

  // No class needs another's answer, and a single state is its own.
  std::ranges::fill(classes.level, 0);
  const SplitRows rows = graph.rows();
  for (Index i = 0; i < owned; ++i) {
    if (classes.size[i] > 1) continue;
    classes.size[i] = 0;
    long double stay = 0;
    long double loss = 0;
    for_each_in_order(rows, i, graph.partition().first(), graph.ghosts(),
                      [&](Index place, double chance) { (place == i ? stay : loss) += chance; });
    values[i] = 1;
    lambdas[i] = Survival::of(stay, loss).lambda;
  }

  const auto visit = [&](ClassPart& part, WorkMeter& own) {
    const Block& block = part.block;
    Buffer<double>& weights = part.outputs[0];
    discard(part.outputs[1], 0, weights.size());  // It is set at the end.
    const bool closed = is_closed(block);
    auto [found, outcome] = closed ? stationary_distribution(block, weights, options, own)
                                   : quasi_stationary(block, options, own);
    weights = std::move(found);
    const Survival rates = closed ? Survival{1, 0} : survival(block, weights);
    std::ranges::fill(part.outputs[1], rates.lambda);
    outcome.residual = eigen_residual(block, weights, rates.loss);
    if (options.residual_tolerance)
      outcome.converged = outcome.residual <= *options.residual_tolerance;
    tally.note(outcome);
    bound = std::max(bound, outcome.error_bound);
    residual = std::max(residual, outcome.residual);
  };
  SpentRows spent(chain);
  if (!for_each_class(graph, classes, {{}, {values, lambdas}, 0}, options.tuning, meter, visit,
                      &spent)) {
    for (Index i = 0; i < owned; ++i) {
      if (std::isnan(lambdas[i])) values[i] = 1.0 / classes.size[i];
    }
    residual = 2;
    tally.note({false, bound = 2, 0, 0, Obstacle::work_limit});
  }

  Outcome outcome = tally.total(communicator, meter);
  outcome.error_bound = communicator.max(bound);
  outcome.residual = communicator.max(residual);
  lambdas = per_class(communicator, classes.class_of, lambdas);
  return {{std::move(values), outcome}, std::move(classes.class_of), std::move(lambdas)};
}

std::optional<Buffer<double>> reversible_weights(const Chain& chain) {
  const Block block = whole_block(chain.transitions());
  const std::optional<DetailedBalance> balance =
      detailed_balance(block.moves, block.moves.transposed());
  if (!balance || balance->greatest_defect > 1e-10) return {};
  Buffer<double> weights(block.owned());
  for (Index i = 0; i < block.owned(); ++i) {
    weights[i] = block.rates[i] == 0 ? 1 : balance->flows[i].rounded() / block.rates[i];
  }
  const auto ordinary = [](double weight) { return weight > 1e-9 && weight < 1e9; };
  if (block.communicator().any(!std::ranges::all_of(weights, ordinary))) return {};
  return weights;
}

Buffer<double> per_class(const Communicator& communicator, std::span<const Index> class_of,
                         std::span<const double> per_state) {
  // Classes count in the order of their first states, so each of those is a new greatest number.
  const std::vector<Index> greatest =
      communicator.gather_all(class_of.empty() ? -1 : std::ranges::max(class_of));
  Index seen = -1;
  for (int rank = 0; rank < communicator.rank(); ++rank) seen = std::max(seen, greatest[rank]);
  Buffer<double> values;
  for (std::size_t i = 0; i < class_of.size(); ++i) {
    if (class_of[i] <= seen) continue;
    seen = class_of[i];
    values.push_back(per_state[i]);
  }
  return values;
}

}  // namespace valuerank
