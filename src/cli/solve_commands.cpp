#include <algorithm>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/names.hpp"
#include "cli/progress_line.hpp"
#include "cli/summary.hpp"
#include "valuerank/evaluation/discounted.hpp"

namespace valuerank {
namespace {

// Collective. Such as "0.25 at state 17".
std::string highest(const Partition& partition, const StateIds& ids, std::span<const double> values,
                    double sign) {
  const Communicator& communicator = partition.communicator();
  const auto best =
      std::ranges::max_element(values, {}, [&](double value) { return sign * value; });
  const bool any = best != values.end();
  const double overall =
      communicator.max(any ? sign * *best : -std::numeric_limits<double>::infinity());
  const int holder = communicator.min(any && !(sign * *best < overall) ? communicator.rank()
                                                                       : communicator.size() - 1);
  std::string id = any ? ids.text(static_cast<Index>(best - values.begin())) : "";
  communicator.broadcast(id, holder);
  return fmt::format("{:.9g} at state {}", sign * overall, id);
}

const char* explain(Obstacle obstacle) {
  if (obstacle == Obstacle::work_limit) return "--max-work was reached";
  if (obstacle == Obstacle::rounding) return "rounding allows no more; try a larger --tol";
  return "the method has stopped gaining; try another, or a larger --tol";
}

// Runs solve(options) and reports its answer.
template <class Solve>
bool solve_and_report(const Arguments& arguments, Summary& summary, const Partition& partition,
                      const StateIds& ids, Solve solve) {
  SolverOptions options = arguments.solver;
  const Solution solution = [&] {
    ProgressLine line(partition.communicator());
    options.progress = [&line](const Progress& progress) { line.show(progress); };
    return solve(options);
  }();
  const Outcome& outcome = solution.outcome;

  const std::string method = name_in(method_names, options.method);
  summary.end_solve(method, outcome);
  if (options.method == Method::rlgl)
    summary.add("schedule", name_in(schedule_names, options.schedule));
  summary.add(options.residual_tolerance ? "residual_tolerance" : "tolerance",
              options.residual_tolerance.value_or(options.tolerance));
  summary.say(fmt::format("{}: {} after {:.1f} passes, with a proved error of at most {:.2e}",
                          method, outcome.converged ? "converged" : "NOT converged", outcome.work,
                          outcome.error_bound));
  const std::string lowest = highest(partition, ids, solution.values, -1);
  summary.say(
      fmt::format("values from {} to {}", lowest, highest(partition, ids, solution.values, 1)));
  summary.finish(partition, ids,
                 std::array{Column{"value", std::span<const double>(solution.values)}});
  if (!outcome.converged && partition.communicator().rank() == 0) {
    fmt::print(stderr, "valuerank: not converged, with an error bound of {:.2e}: {}\n",
               outcome.error_bound, explain(outcome.obstacle));
  }
  return outcome.converged;
}

}  // namespace

bool run_evaluate(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  Model model = load_model(communicator, arguments, true);
  const Buffer<double> rewards = load_rewards(arguments, model);
  std::optional<Buffer<double>> initial = load_initial(arguments, model);
  const Chain chain(std::move(model.graph));
  summary.end_load(chain.transitions());
  return solve_and_report(arguments, summary, chain.transitions().partition(), model.ids,
                          [&](const SolverOptions& options) {
                            return evaluate_discounted(chain, rewards, *arguments.discount, options,
                                                       std::move(initial));
                          });
}

bool run_pagerank(const Communicator& communicator, const Arguments& arguments) {
  PageRankProblem problem;
  Arguments complete = arguments;
  complete.damping = problem.damping = arguments.damping.value_or(problem.damping);
  complete.dangling = problem.dangling = arguments.dangling.value_or(problem.dangling);

  Summary summary(communicator, complete);
  Model model = load_model(communicator, arguments, false);
  model.rewards.reset();
  problem.restart = load_restart(arguments, model);
  std::optional<Buffer<double>> initial = load_initial(arguments, model);
  const Partition partition = model.graph.partition();
  Chain walk(std::move(model.graph));
  summary.end_load(walk.transitions());
  return solve_and_report(
      arguments, summary, partition, model.ids, [&](const SolverOptions& options) {
        return pagerank(std::move(walk), std::move(problem), options, std::move(initial));
      });
}

}  // namespace valuerank
