#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/summary.hpp"
#include "valuerank/verification/verify.hpp"

namespace valuerank {
namespace {

Arguments with_criterion(const Communicator& communicator, const Arguments& given) {
  Arguments arguments = recall_problem(given, read_result_attributes(communicator, given.result));
  if (arguments.discount.has_value() == arguments.damping.has_value()) {
    throw SharedError(
        Fault::usage,
        fmt::format("{} must be checked either as values, by --discount, or as PageRank, by "
                    "--damping, and {}",
                    given.result, arguments.discount ? "both are set" : "it records neither"));
  }
  const double factor = arguments.discount.value_or(arguments.damping.value_or(0));
  if (!(factor >= 0 && factor < 1)) {
    throw SharedError(
        Fault::bad_input,
        fmt::format("{}: its discount or damping of {} is not in [0, 1)", given.result, factor));
  }
  return arguments;
}

}  // namespace

bool run_verify(const Communicator& communicator, const Arguments& arguments) {
  const Arguments problem = with_criterion(communicator, arguments);
  const double tolerance = problem.solver.tolerance;
  Summary summary(communicator, problem);
  Model model = load_model(communicator, problem, problem.discount.has_value());
  const Buffer<double> values =
      read_result_values(problem.result, model.graph.partition(), model.ids);

  Verdict verdict{};
  if (problem.discount) {
    const Buffer<double> rewards = load_rewards(problem, model);
    summary.end_load(model.graph);
    verdict = verify_values(model.graph, rewards, *problem.discount, values, tolerance);
  } else {
    model.rewards.reset();
    const Buffer<double> uniform(values.size(), 1);
    const std::optional<Buffer<double>> personal = load_restart(problem, model);
    const Buffer<double>& restart = personal ? *personal : uniform;
    summary.end_load(model.graph);
    verdict = verify_pagerank(model.graph,
                              {*problem.damping, restart, problem.dangling == Dangling::stay,
                               problem.dangling == Dangling::uniform ? uniform : restart},
                              values, tolerance);
  }

  summary.end_solve(
      "verify", {verdict.within_tolerance, verdict.error_bound, verdict.residual, verdict.work});
  summary.add("result", problem.result);
  summary.add("tolerance", tolerance);
  const std::string finding = fmt::format(
      "{} is {} the tolerance {}: its l1 residual is {:.2e}, and its error at most {:.2e}",
      problem.result, verdict.within_tolerance ? "within" : "NOT shown to be within", tolerance,
      verdict.residual, verdict.error_bound);
  summary.say(finding);
  summary.finish();
  return verdict.within_tolerance;
}

}  // namespace valuerank
