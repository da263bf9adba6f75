#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/report.hpp"
#include "valuerank/reversal/stationary.hpp"

namespace valuerank {

bool run_stationary(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  LoadedChain model = load_chain(communicator, arguments, Purpose::probabilities, summary);
  std::optional<Buffer<double>> initial = load_initial(arguments, model.states);
  Chain chain(std::move(model.graph));
  summary.end_load(chain.transitions());

  Stationary found;
  return solve_and_report(arguments, summary, model.states, [&](const SolverOptions& options) {
    found = stationary(std::move(chain), options, std::move(initial));
    summary.add("classes", communicator.sum<Count>(std::ssize(found.lambdas)));
    return Answer{std::move(found.solution),
                  {{"class", std::span<const Index>(found.class_of)},
                   {"classes/lambda", std::span<const double>(found.lambdas)}}};
  });
}

}  // namespace valuerank
