#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/report.hpp"

namespace valuerank {

bool run_pagerank(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  LoadedChain model = load_chain(communicator, arguments, Purpose::weights, summary);
  PageRankProblem problem = load_pagerank(arguments, model, summary);
  std::optional<Buffer<double>> initial = load_initial(arguments, model.states);
  Chain walk(std::move(model.graph));
  summary.end_load(walk.transitions());
  return solve_and_report(arguments, summary, model.states, [&](const SolverOptions& options) {
    return Answer{pagerank(std::move(walk), std::move(problem), options, std::move(initial))};
  });
}

}  // namespace valuerank
