#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/report.hpp"
#include "valuerank/evaluation/evaluate_in_place.hpp"

namespace valuerank {
namespace {

std::vector<Column> more_columns(const Arguments& arguments, const Evaluation& evaluation) {
  using Numbers = std::span<const double>;
  if (arguments.average) return {{"bias", Numbers(evaluation.bias)}};
  if (!evaluation.reversal) return {};
  const ReversalRecord& record = *evaluation.reversal;
  return {{"class", std::span<const Index>(record.class_of)},
          {"weight", Numbers(record.weights)},
          {"restart", Numbers(record.restart)},
          {"pagerank", Numbers(record.pagerank)},
          {"classes/lambda", Numbers(record.lambdas)}};
}

}  // namespace

bool run_evaluate(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  LoadedChain model =
      load_chain(communicator, arguments,
                 arguments.reach ? Purpose::probabilities : Purpose::rewards, summary);
  const Buffer<std::uint8_t> set = load_set(arguments, model.states, model.labels, summary);
  std::optional<Buffer<double>> initial = load_initial(arguments, model.states);
  Chain chain(std::move(model.graph));
  summary.end_load(chain.transitions());

  const Criterion criterion = criterion_of(arguments, set);
  Evaluation evaluation;
  return solve_and_report(arguments, summary, model.states, [&](const SolverOptions& options) {
    evaluation = evaluate_in_place(std::move(chain), model.states.solver_ids(), model.rewards,
                                   criterion, options, std::move(initial));
    return Answer{std::move(evaluation.solution), more_columns(arguments, evaluation)};
  });
}

}  // namespace valuerank
