#include "valuerank/evaluation/evaluate.hpp"

#include "evaluation/class_walk.hpp"
#include "valuerank/evaluation/discounted.hpp"
#include "valuerank/evaluation/evaluate_in_place.hpp"

namespace valuerank {
namespace {

Evaluation by_criterion(const Chain& chain, SpentRows* spent, const StateIds& ids,
                        std::span<const double> rewards, const Criterion& criterion,
                        const SolverOptions& options, std::optional<Buffer<double>> initial) {
  using Kind = Criterion::Kind;
  const Graph& graph = chain.transitions();
  const bool literal = options.method == Method::reversal;
  if (!(criterion.discount >= 0 && criterion.discount <= 1)) {
    throw SharedError(Fault::usage, "the discount must be from 0 to 1");
  }
  if (criterion.discount < 1 &&
      (criterion.kind == Kind::reach || criterion.kind == Kind::average)) {
    throw SharedError(Fault::usage, "a probability or an average has no discount");
  }
  if (criterion.kind == Kind::total && criterion.discount < 1 && !literal) {
    return {evaluate_discounted(chain, rewards, criterion.discount, options, std::move(initial))};
  }
  if (criterion.kind != Kind::reach) check_size(graph.communicator(), rewards);
  if (criterion.kind != Kind::average) {
    return evaluate_sums(
        chain, spent, ids, rewards, criterion, options,
        initial ? std::move(*initial) : Buffer<double>(graph.partition().owned(), 0));
  }
  if (literal)
    throw SharedError(Fault::usage, "the average is no PageRank, so time reversal cannot find it");
  return evaluate_average(chain, spent, rewards, options);
}

}  // namespace

Evaluation evaluate(const Chain& chain, const StateIds& ids, std::span<const double> rewards,
                    const Criterion& criterion, const SolverOptions& options,
                    std::optional<Buffer<double>> initial) {
  return by_criterion(chain, nullptr, ids, rewards, criterion, options, std::move(initial));
}

Evaluation evaluate_in_place(Chain chain, const StateIds& ids, std::span<const double> rewards,
                             const Criterion& criterion, const SolverOptions& options,
                             std::optional<Buffer<double>> initial) {
  SpentRows spent(chain);
  return by_criterion(chain, &spent, ids, rewards, criterion, options, std::move(initial));
}

}  // namespace valuerank
