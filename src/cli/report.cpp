#include "cli/report.hpp"

#include <algorithm>

#include "cli/names.hpp"
#include "cli/progress_line.hpp"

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

}  // namespace

bool solve_and_report(const Arguments& arguments, Summary& summary, const Partition& partition,
                      const StateIds& ids,
                      const std::function<Answer(const SolverOptions&)>& solve) {
  SolverOptions options = arguments.solver;
  const Answer answer = [&] {
    ProgressLine line(partition.communicator());
    options.progress = [&line](const Progress& progress) { line.show(progress); };
    return solve(options);
  }();
  const Solution& solution = answer.solution;
  const Outcome& outcome = solution.outcome;

  const std::string method = name_in(method_names, options.method);
  summary.end_solve(method, outcome);
  if (options.method == Method::rlgl)
    summary.add("schedule", name_in(schedule_names, options.schedule));
  summary.add(options.residual_tolerance ? "residual_tolerance" : "tolerance",
              options.residual_tolerance.value_or(options.tolerance));
  summary.say(fmt::format("{}: {} after {:.1f} passes, with an error of at most {:.2e} ({})",
                          method, outcome.converged ? "converged" : "NOT converged", outcome.work,
                          outcome.error_bound, name_in(bound_kind_names, outcome.bound_kind)));
  const std::string lowest = highest(partition, ids, solution.values, -1);
  summary.say(
      fmt::format("values from {} to {}", lowest, highest(partition, ids, solution.values, 1)));
  std::vector<Column> columns = answer.more_columns;
  columns.insert(columns.begin(), {"value", std::span<const double>(solution.values)});
  summary.finish(partition, ids, columns);
  if (!outcome.converged && partition.communicator().rank() == 0) {
    fmt::print(stderr, "valuerank: not converged, with an error bound of {:.2e}: {}\n",
               outcome.error_bound, explain(outcome.obstacle));
  }
  return outcome.converged;
}

}  // namespace valuerank
