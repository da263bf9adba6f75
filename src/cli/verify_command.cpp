#include "cli/check_arguments.hpp"
#include "cli/commands.hpp"
#include "cli/mdp_inputs.hpp"
#include "cli/memory_needs.hpp"
#include "cli/problem_record.hpp"
#include "cli/summary.hpp"
#include "valuerank/base/names.hpp"
#include "valuerank/generators/generate.hpp"
#include "valuerank/io/result_columns.hpp"
#include "valuerank/verification/optimality.hpp"

namespace valuerank {
namespace {

bool records(const Attributes& stored, const char* name, const std::string& value) {
  return std::ranges::find(stored, Attribute{name, value}) != stored.end();
}

void check_problem(const Arguments& problem, const Attributes& stored) {
  if (records(stored, "method", name_in(method_names, Method::monte_carlo))) {
    throw SharedError(Fault::usage, fmt::format("{} holds Monte Carlo estimates for some states, "
                                                "and only a value for every state can be verified",
                                                problem.result));
  }
  const bool of_sticky_walk =
      is_sticky_spec(find_attribute<std::string>(stored, "model").value_or(""));
  if (records(stored, "command", "solve") && of_sticky_walk && !is_generator_spec(problem.model)) {
    throw SharedError(Fault::usage,
                      fmt::format("{} is a result of solve, so give the spec that was solved and "
                                  "not a file, which holds one stickiness only",
                                  problem.result));
  }
  if (problem.has_criterion() && problem.damping) {
    throw SharedError(Fault::usage, fmt::format("{} must be checked either as values or as "
                                                "PageRank, by --damping, and both are set",
                                                problem.result));
  }
  const double factor = problem.discount.value_or(problem.damping.value_or(0));
  const bool in_range = (factor >= 0 && factor < 1) || problem.discount == 1;
  if (!in_range) {
    throw SharedError(
        Fault::bad_input,
        fmt::format("{}: its discount or damping of {} is out of range", problem.result, factor));
  }
}

// These are collective. Each loads its problem, ends the summary's load, and checks the result.

Verdict check_chain(const Communicator& communicator, const Arguments& problem, Summary& summary) {
  const Purpose purpose = problem.reach             ? Purpose::probabilities
                          : problem.has_criterion() ? Purpose::rewards
                                                    : Purpose::weights;
  const LoadedChain model = load_chain(communicator, problem, purpose, summary);
  const Graph& graph = model.graph;
  const auto column = [&](const std::string& name) {
    return read_result_values(problem.result, graph.partition(), model.states.ids(), name);
  };
  const auto run = [&](auto verify, const auto&... inputs) {
    summary.end_load(graph);
    return verify(graph, inputs..., problem.solver.tolerance);
  };

  const Buffer<double> values = column("value");
  if (problem.damping) {
    const Buffer<double> uniform(values.size(), 1);
    const std::optional<Buffer<double>> personal = load_restart(problem, model, summary);
    const Buffer<double>& restart = personal ? *personal : uniform;
    return run(verify_pagerank,
               Surfer{*problem.damping, restart, problem.dangling == Dangling::stay,
                      problem.dangling == Dangling::uniform ? uniform : restart},
               values);
  }
  if (!problem.has_criterion()) {
    if (result_has_column(communicator, problem.result, "class"))
      return run(verify_stationary, values, column("class"));
    throw SharedError(Fault::usage,
                      fmt::format("{} records no criterion and no classes: give --discount, "
                                  "--until, --reach, --average or --damping",
                                  problem.result));
  }
  const Buffer<std::uint8_t> set = load_set(problem, model.states, model.labels, summary);
  const Buffer<double> target(set.begin(), set.end());
  if (problem.reach) return run(verify_reach, target, values);

  const Buffer<double>& rewards = model.rewards;
  const double discount = problem.discount.value_or(1);
  if (problem.average) {
    return run([](const auto&... inputs) { return verify_average(inputs...); }, rewards, values,
               column("bias"));
  }
  if (problem.until) return run(verify_until, rewards, target, discount, values);
  if (discount == 1) return run(verify_total, rewards, values);
  return run(verify_values, rewards, discount, values);
}

Verdict check_sticky_walk(const Communicator& communicator, const Arguments& problem,
                          Summary& summary) {
  check_sticky_problem(problem);
  const StickyWalk walk = generate_sticky_walk(communicator, problem.model);
  const Partition& partition = walk.transitions.partition();
  const StateIds ids = StateIds::consecutive(partition.first());
  const Buffer<double> values = read_result_values(problem.result, partition, ids);
  const Buffer<double> stickiness = read_result_values(problem.result, partition, ids, "action");
  summary.describe(walk);
  summary.end_load(walk.transitions);
  return verify_stickiness(walk, problem.discount.value(), values, stickiness,
                           problem.solver.tolerance);
}

Verdict check_mdp(const Communicator& communicator, const Arguments& problem, Summary& summary) {
  using Kind = ControlProblem::Kind;
  LoadedMdp loaded = load_mdp(communicator, problem, problem.result, summary);
  const Placement& states = loaded.states;
  const auto column = [&](const std::string& name) {
    return read_result_values(problem.result, states.partition(), states.ids(), name);
  };
  const Buffer<double> values = column("value");
  const Buffer<double> bias = problem.average ? column("bias") : Buffer<double>();
  const Buffer<std::uint8_t> set = load_set(problem, states, loaded.labels, summary);
  const Buffer<double> target(set.begin(), set.end());
  const Graph choices(states.partition(), std::move(loaded.rows));
  summary.end_load(choices);

  const Kind kind = problem.average ? Kind::average
                    : problem.reach ? Kind::reach
                    : problem.until ? Kind::until
                                    : Kind::total;
  return verify_optimum({choices, loaded.first_rows, loaded.rewards, kind,
                         problem.discount.value_or(1), target, problem.minimizes()},
                        {loaded.policy.value(), values, bias}, problem.solver.tolerance);
}

// Collective. Whether the result's own actions are to be checked. `--policy` takes their place.
bool claims_optimum(const Communicator& communicator, const Arguments& given,
                    const Arguments& problem) {
  const bool claims = !problem.policy && !problem.damping &&
                      result_has_column(communicator, problem.result, "action");
  if (claims && !problem.has_criterion()) {
    throw SharedError(Fault::usage, fmt::format("{} holds a policy and records no criterion: give "
                                                "--discount, --until, --reach or --average",
                                                problem.result));
  }
  if (!claims && given.minimize) {
    throw SharedError(Fault::usage,
                      "--maximize and --minimize are for a result with an action column, without "
                      "--policy or --damping");
  }
  return claims;
}

// A result that does not even fit the model may well be of another.
Verdict naming_origin(const Arguments& problem, const Attributes& stored,
                      const std::function<Verdict()>& check) {
  try {
    return check();
  } catch (const SharedError& error) {
    const std::string origin = find_attribute<std::string>(stored, "model").value_or(problem.model);
    if (origin == problem.model || !std::string_view(error.what()).starts_with(problem.result))
      throw;
    throw SharedError(error.fault(),
                      fmt::format("{}; it was computed from {}", error.what(), origin));
  }
}

// A result that passes is right for this input, even if another order of states or other rounding
// has changed the fingerprint. So a difference only explains a failure.
void compare_inputs(const Attributes& stored, const Verdict& verdict, Summary& summary) {
  const auto made_from = find_attribute<std::string>(stored, "fingerprint");
  if (!made_from) return;
  const std::string given = summary.fingerprint().text();
  summary.add("result_fingerprint", *made_from);
  if (verdict.within_tolerance || *made_from == given) return;
  summary.say(fmt::format(
      "it was computed from another input: {} had the fingerprint {}, and this has {}",
      find_attribute<std::string>(stored, "model").value_or("its model"), *made_from, given));
}

}  // namespace

bool run_verify(const Communicator& communicator, const Arguments& arguments) {
  const Attributes stored = read_result_attributes(communicator, arguments.result);
  Arguments problem = recall_problem(arguments, stored);
  check_problem(problem, stored);
  const bool of_optimum = claims_optimum(communicator, arguments, problem);
  problem.minimize = of_optimum ? std::optional(problem.minimizes()) : std::nullopt;
  require_memory_to_start(communicator, problem);
  Summary summary(communicator, problem);
  const auto check = !of_optimum                     ? check_chain
                     : is_sticky_spec(problem.model) ? check_sticky_walk
                                                     : check_mdp;
  const Verdict verdict =
      naming_origin(problem, stored, [&] { return check(communicator, problem, summary); });

  const double tolerance = problem.solver.tolerance;
  Outcome outcome{verdict.within_tolerance, verdict.error_bound, verdict.residual, verdict.work};
  outcome.bound_kind = verdict.proved ? BoundKind::proved : BoundKind::estimated;
  summary.end_solve("verify", outcome);
  summary.add("result", problem.result);
  summary.add("tolerance", tolerance);
  summary.say(fmt::format(
      "{} is {} the tolerance {}: its l1 residual is {:.2e}, and its error {} {:.2e}",
      problem.result, verdict.within_tolerance ? "within" : "NOT shown to be within", tolerance,
      verdict.residual, verdict.proved ? "at most" : "estimated at", verdict.error_bound));
  if (of_optimum && verdict.within_tolerance) {
    summary.say("its policy attains its values, and none betters them by more than that");
  }
  if (!verdict.objection.empty()) {
    summary.add("objection", std::string(verdict.objection));
    summary.say(std::string(verdict.objection));
  }
  compare_inputs(stored, verdict, summary);
  summary.finish();
  return verdict.within_tolerance;
}

}  // namespace valuerank
