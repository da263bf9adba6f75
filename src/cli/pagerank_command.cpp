#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/report.hpp"

namespace valuerank {

bool run_pagerank(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  LoadedChain model = load_chain(communicator, arguments, Purpose::weights, summary);
  PageRankProblem problem = load_pagerank(arguments, model, summary);
  std::optional<Buffer<double>> initial =
      load_initial(arguments, model.graph.partition(), model.ids);
  const Partition partition = model.graph.partition();
  Chain walk(std::move(model.graph));
  summary.end_load(walk.transitions());
  return solve_and_report(
      arguments, summary, partition, model.ids, [&](const SolverOptions& options) {
        return Answer{pagerank(std::move(walk), std::move(problem), options, std::move(initial))};
      });
}

}  // namespace valuerank
