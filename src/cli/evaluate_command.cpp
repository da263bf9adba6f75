#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/report.hpp"
#include "valuerank/evaluation/discounted.hpp"

namespace valuerank {

bool run_evaluate(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  Model model = load_model(communicator, arguments, true);
  const Buffer<double> rewards = load_rewards(arguments, model);
  std::optional<Buffer<double>> initial = load_initial(arguments, model);
  const Chain chain(std::move(model.graph));
  summary.end_load(chain.transitions());
  return solve_and_report(arguments, summary, chain.transitions().partition(), model.ids,
                          [&](const SolverOptions& options) {
                            return Answer{evaluate_discounted(chain, rewards, *arguments.discount,
                                                              options, std::move(initial))};
                          });
}

}  // namespace valuerank
