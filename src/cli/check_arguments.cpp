#include "cli/check_arguments.hpp"

#include <cmath>
#include <filesystem>

#include "valuerank/generators/generate.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank {
namespace {

void require(bool condition, const char* message) {
  if (!condition) throw SharedError(Fault::usage, message);
}

bool is_fraction(std::optional<double> x) { return !x || (*x >= 0 && *x < 1); }
bool is_positive(std::optional<double> x) { return !x || (*x > 0 && std::isfinite(*x)); }

bool same_file(const std::optional<std::string>& one, const std::string& other) {
  const auto full_name = [](const std::string& name) {
    std::error_code unknown;
    const auto full =
        std::filesystem::weakly_canonical(std::filesystem::absolute(name, unknown), unknown);
    return unknown ? std::filesystem::path(name) : full;
  };
  return one && full_name(*one) == full_name(other);
}

void check_ranges(const Arguments& arguments) {
  const SolverOptions& solver = arguments.solver;
  require(arguments.damping != 1,
          "--damping must be below 1; without restarts, PageRank is the `stationary` distribution");
  require(is_fraction(arguments.damping), "--damping must be at least 0 and below 1");
  require(is_fraction(arguments.discount) || arguments.discount == 1,
          "--discount must be from 0 to 1");
  require(is_positive(solver.tolerance), "--tol must be a number above 0");
  require(is_positive(solver.residual_tolerance), "--residual-tol must be a number above 0");
  require(arguments.memory_per_rank.value_or(1e9) >= 150e6,
          "--memory-per-rank must be at least 150MB; give it with its unit, such as 2GB");
  require(solver.max_work >= 0, "--max-work must be at least 0");
  require(arguments.sampling.confidence > 0 && arguments.sampling.confidence < 1,
          "--confidence must be above 0 and below 1, such as 0.99");
}

void check_criterion(const Arguments& arguments) {
  if (arguments.command == "evaluate" || arguments.command == "solve") {
    require(arguments.has_criterion(),
            "give a criterion: --discount, --until, --reach or --average");
  }
}

void check_solve(const Arguments& arguments) {
  if (is_sticky_spec(arguments.model)) check_sticky_problem(arguments);
  if (!arguments.q_values) return;
  require(!is_sticky_spec(arguments.model),
          "--q-values needs a list of actions, and a sticky walk takes any stickiness in [0, 1)");
  require(!same_file(arguments.output, *arguments.q_values),
          "--q-values needs another file than -o");
}

void check_checkpoint_options(const Arguments& arguments) {
  const std::string& path = arguments.checkpoint.value();
  require(!path.empty(), "--checkpoint needs the name of a file");
  require(arguments.checkpoint_seconds >= 0, "--checkpoint-every must be at least 0");
  require(!same_file(arguments.output, path) && !same_file(arguments.q_values, path),
          "--checkpoint needs another file than -o and --q-values");
  require(arguments.solver.method != Method::monte_carlo,
          "--method monte-carlo has no starting point to save, so it takes no --checkpoint");
}

// `convert` may rewrite its model, and a result may take the place of the one that it started from.
void check_inputs_survive(const Arguments& arguments) {
  if (arguments.command == "convert" || arguments.command == "generate") return;
  for (const auto& input :
       {std::optional(arguments.model), arguments.rewards, arguments.transition_rewards,
        arguments.labels, arguments.policy, arguments.restart, arguments.initial}) {
    // Some of these may also be a number or a set.
    std::error_code unknown;
    if (!input || !std::filesystem::is_regular_file(*input, unknown)) continue;
    const auto refuse_as = [&](const char* option, const std::optional<std::string>& output) {
      if (!same_file(output, *input)) return;
      throw SharedError(Fault::usage, fmt::format("{} would replace the input {}, so it needs "
                                                  "another file",
                                                  option, *input));
    };
    refuse_as("--checkpoint", arguments.checkpoint);
    refuse_as("--q-values", arguments.q_values);
    if (input != arguments.initial) refuse_as("-o", arguments.output);
  }
}

void check_method(const Arguments& arguments) {
  const bool evaluates = arguments.command == "evaluate";
  if (arguments.solver.method == Method::reversal) {
    require(evaluates && !arguments.average,
            "--method reversal is only for evaluate, and not with --average");
  }
  if (arguments.solver.method != Method::monte_carlo) return;
  require(evaluates || arguments.command == "pagerank",
          "--method monte-carlo is only for evaluate and pagerank");
  require(!evaluates || (arguments.discount && *arguments.discount < 1 && !arguments.until),
          "--method monte-carlo takes no criterion but a --discount below 1: without one, walks "
          "have no bound from which to draw an honest interval");
  require(!arguments.solver.residual_tolerance && !arguments.initial,
          "--method monte-carlo has no residual and no starting point, so it takes neither "
          "--residual-tol nor --initial");
}

}  // namespace

void check_sticky_problem(const Arguments& arguments) {
  require(arguments.discount && *arguments.discount < 1 && !arguments.until,
          "a sticky walk is solved only for a --discount below 1");
  require(!arguments.minimizes(),
          "--minimize has no answer: the reward falls without bound as the stickiness nears 1");
  require(!arguments.alters_model(),
          "a sticky walk is solved with its own edges and rewards, so it takes none of --rewards, "
          "--transition-rewards, --reward-name, --labels, --format, --transpose, --undirected and "
          "--unweighted");
}

void check_arguments(const Arguments& arguments) {
  check_ranges(arguments);
  check_criterion(arguments);
  check_method(arguments);
  if (arguments.command == "solve") check_solve(arguments);
  if (arguments.checkpoint) check_checkpoint_options(arguments);
  check_inputs_survive(arguments);
  require(!arguments.trace || (arguments.output && has_hdf5_extension(*arguments.output)),
          "--trace needs an HDF5 result to go into, such as -o result.h5");
}

}  // namespace valuerank
