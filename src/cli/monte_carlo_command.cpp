#include <cmath>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/report.hpp"

namespace valuerank {
namespace {

// Collective. Owned states under the original partition, counted from the rank's first.
Buffer<Index> load_chosen(const Arguments& arguments, const LoadedChain& model) {
  const Partition& partition = model.states.original();
  Buffer<Index> chosen(partition.owned());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (!arguments.states) return chosen;
  try {
    const Buffer<double> indicator = model.indicator_of(*arguments.states);
    std::erase_if(chosen, [&](Index state) { return indicator[state] == 0; });
  } catch (const SharedError& error) {
    throw SharedError(error.fault(), fmt::format("--states: {}", error.what()));
  }
  if (!partition.communicator().any(!chosen.empty())) {
    throw SharedError(Fault::bad_input, "--states: no state has that label");
  }
  return chosen;
}

// Collective. The same states where the solver has them.
Buffer<Index> placed(std::span<const Index> chosen, const Placement& states) {
  Buffer<std::uint8_t> marks(states.original().owned(), 0);
  for (const Index state : chosen) marks[state] = 1;
  marks = states.apply(std::move(marks));
  Buffer<Index> marked;
  for (Index i = 0; i < states.partition().owned(); ++i) {
    if (marks[i] != 0) marked.push_back(i);
  }
  return marked;
}

std::string advice_after(const Estimate& estimate) {
  if (!std::isfinite(estimate.work_needed)) return "sampling cannot reach so small a --tol";
  return fmt::format(
      "the tolerance takes about {:.2g} passes of sampling; allow them by --max-work or --walks, "
      "or raise --tol",
      estimate.work_needed);
}

}  // namespace

bool run_monte_carlo(const Communicator& communicator, const Arguments& arguments) {
  const bool of_values = arguments.command == "evaluate";
  const Sampling& sampling = arguments.sampling;
  Summary summary(communicator, arguments);
  LoadedChain model =
      load_chain(communicator, arguments, of_values ? Purpose::rewards : Purpose::weights, summary);
  const PageRankProblem problem =
      of_values ? PageRankProblem() : load_pagerank(arguments, model, summary);
  Buffer<Index> chosen = load_chosen(arguments, model);
  const Placement reported(model.states.subset(chosen), model.states.ids().subset(chosen));
  chosen = placed(chosen, model.states);
  const Chain chain(std::move(model.graph));
  summary.end_load(chain.transitions());

  Estimate estimate;
  const auto sample = [&](const SolverOptions& options) {
    estimate = of_values ? estimate_values(chain, model.rewards, *arguments.discount, chosen,
                                           sampling, options)
                         : estimate_pagerank(chain, problem, chosen, sampling, options);
    summary.add("walks", estimate.walks);
    summary.add("confidence", sampling.confidence);
    summary.add("seed", static_cast<std::int64_t>(sampling.seed));
    summary.say(fmt::format("{} walks{}, for a tolerance of {} at a confidence of {}",
                            estimate.walks, of_values ? " from each chosen state" : "",
                            options.tolerance, sampling.confidence));
    using Numbers = std::span<const double>;
    return Answer{std::move(estimate.solution),
                  {{"lower", Numbers(estimate.lower)}, {"upper", Numbers(estimate.upper)}},
                  advice_after(estimate)};
  };
  return solve_and_report(arguments, summary, reported, sample);
}

}  // namespace valuerank
