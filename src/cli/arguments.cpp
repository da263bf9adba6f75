#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <cmath>

#include "cli/check_arguments.hpp"
#include "cli/names.hpp"
#include "valuerank/generators/generate.hpp"

namespace valuerank {
namespace {

constexpr const char* overview = R"(Examples:
  valuerank evaluate examples/machine.txt --rewards examples/machine-rewards.csv --discount 0.95
  mpirun -n 2 valuerank evaluate gen:sticky-er,n=1e6 --discount 0.9 -o value.h5
  mpirun -n 2 valuerank verify gen:sticky-er,n=1e6 value.h5
  valuerank pagerank web.txt.gz --restart 30,4037 -o ranks.csv
  valuerank stationary roads.mtx --normalize -o stationary.h5
  valuerank solve gen:sticky-grid,n=1e5 --discount 0.9 -o policy.csv

Exit status: 0 done, 1 internal or I/O failure, 2 usage, 3 bad input, 4 not within tolerance.
`valuerank COMMAND --help` lists a command's options.)";

constexpr const char* evaluate_examples = R"(Examples:
  valuerank evaluate links.txt.gz --normalize --rewards rewards.csv --discount 0.99 -o value.h5
  valuerank evaluate die.txt --transition-rewards flips.csv --until 7,8,9,10,11,12
  valuerank evaluate game.mtx --reach 1 -o chances.csv
  valuerank evaluate gen:tandem,n=1e4 --average -o gain.csv
  valuerank evaluate gen:garnet,n=1e6 --discount 0.99 --schedule gsd --trace -o value.h5
  valuerank evaluate gen:garnet,n=1e6 --discount 0.9 --method monte-carlo --states 3,17
  valuerank evaluate chain.h5 --discount 0.9 --method petsc -ksp_type gmres -pc_type hypre)";

constexpr const char* pagerank_examples = R"(Examples:
  valuerank pagerank web.txt.gz -o ranks.csv
  valuerank pagerank friends.txt --undirected --restart alice,bob --damping 0.9 -o ranks.h5
  valuerank pagerank web.txt.gz --method monte-carlo --states 30,4037 --tol 1e-4)";

constexpr const char* solve_examples =
    R"(The action of a state is its stickiness: the chance, in [0, 1), of staying there for a step.

Examples:
  valuerank solve gen:sticky-pa,n=1e6,kappa=0.05 --discount 0.9 -o policy.h5
  valuerank solve gen:sticky-grid --discount 0.9 --method gauss-seidel --trace -o policy.h5)";

constexpr const char* method_help =
    R"(auto: the fastest, by tuned sweeps, elimination or multigrid [default]
rlgl: Red-Light-Green-Light, by --schedule
push: residual push, for few rewards or restarts
reversal: through the time-reversed chain, written out (evaluate)
gauss-seidel, prioritized, power: the classic baselines
monte-carlo: intervals at --states (evaluate --discount, pagerank)
petsc: by PETSc's options, such as -ksp_type)";

constexpr const char* sampling_group = "Monte Carlo, where --tol is 0.01 unless given";
constexpr double sampling_tolerance = 0.01;

constexpr const char* verify_examples =
    R"(An HDF5 result names its criterion and input options, which those given here override. A CSV
result of evaluate or pagerank needs its criterion, such as --discount, --reach or --damping.

Examples:
  valuerank verify links.txt.gz value.h5
  valuerank verify web.txt.gz ranks.csv --damping 0.85 --tol 1e-6)";

Error usage(const std::string& message) { return {Fault::usage, message}; }

// Such as 1e6, which is not an integer to CLI11.
Count whole_number(std::string_view option, double number, double least) {
  if (number >= least && number <= 1e15 && number == std::floor(number))
    return static_cast<Count>(number);
  throw usage(fmt::format("{} must be a whole number from {} to 1e15", option, least));
}

class Parser {
 public:
  Parser() {
    app_.require_subcommand(1)->footer(overview);
    app_.set_version_flag("--version", "valuerank " VALUERANK_VERSION);

    CLI::App& evaluate =
        command("evaluate", "The value of a Markov chain with rewards", evaluate_examples);
    add_value_options(evaluate);
    add_solver_options(evaluate);
    add_sampling_options(evaluate);

    add_solve_command();

    CLI::App& pagerank = command("pagerank", "PageRank, global or personalised", pagerank_examples);
    add_pagerank_options(pagerank);
    add_solver_options(pagerank);
    add_sampling_options(pagerank);

    CLI::App& stationary =
        command("stationary", "Each class's stationary distribution, or its quasi-stationary one",
                "Example:\n  valuerank stationary roads.mtx --normalize -o stationary.h5");
    add_solver_options(stationary);

    CLI::App& classes =
        command("classes", "The communicating classes, which are recurrent, and their order",
                "Example:\n  valuerank classes web.txt.gz -o classes.csv");
    add_output(classes);

    CLI::App& verify =
        command("verify", "Recompute a result's residual and error bound", verify_examples);
    verify.add_option("RESULT", arguments_.result, "A result, as .h5 or .csv")->required();
    add_value_options(verify);
    add_pagerank_options(verify);
    add_tolerance(verify);

    CLI::App& generate = *app_.add_subcommand("generate", "Write a built-in model");
    generate.add_option("SPEC", arguments_.model, "A family and its parameters")->required();
    generate.add_option("-o,--output", arguments_.output, "The model, as .h5")->required();
    add_json(generate);
    generate.footer(generator_help() +
                    "\nExample:\n  valuerank generate gen:garnet,n=1e6,seed=1 -o garnet.h5");
  }

  Arguments parse(std::vector<std::string> words, std::vector<std::string> petsc) {
    if (!words.empty() && !words[0].starts_with('-') && !is_command(words[0])) {
      throw usage(fmt::format("there is no command '{}'", words[0]));
    }
    std::ranges::reverse(words);  // CLI11 takes them from the back.
    try {
      app_.parse(words);
    } catch (const CLI::CallForVersion& version) {
      arguments_.help = version.what() + std::string("\n");
      return arguments_;
    } catch (const CLI::Success&) {
      arguments_.help = app_.help();
      return arguments_;
    } catch (const CLI::ParseError& error) {
      throw usage(error.what());
    }
    const CLI::App& chosen = *app_.get_subcommands().front();
    arguments_.command = chosen.get_name();
    if (scheduled_) imply_method(chosen, "--schedule", Method::rlgl);
    for (const std::string& word : petsc) {
      if (word.starts_with("-ksp_") || word.starts_with("-pc_"))
        imply_method(chosen, word, Method::petsc);
    }
    for (const CLI::Option* option : chosen.get_options()) {
      if (option->get_group() == sampling_group && option->count() > 0)
        imply_method(chosen, option->get_name(), Method::monte_carlo);
    }
    fill_in_defaults(chosen);
    check_arguments(arguments_);
    arguments_.petsc = std::move(petsc);
    return arguments_;
  }

 private:
  void imply_method(const CLI::App& chosen, const std::string& option, Method method) {
    const CLI::Option* given = chosen.get_option_no_throw("--method");
    const bool settled =
        arguments_.solver.method != Method::automatic || given == nullptr || given->count() > 0;
    if (settled && arguments_.solver.method != method) {
      throw usage(fmt::format("{} needs --method {}", option, name_in(method_names, method)));
    }
    arguments_.solver.method = method;
  }

  // Those that depend on the command or the method.
  void fill_in_defaults(const CLI::App& chosen) {
    if (arguments_.solver.method == Method::monte_carlo && chosen.count("--tol") == 0) {
      arguments_.solver.tolerance = sampling_tolerance;
    }
    if (arguments_.command == "pagerank") {
      const PageRankProblem usual;
      arguments_.damping = arguments_.damping.value_or(usual.damping);
      arguments_.dangling = arguments_.dangling.value_or(usual.dangling);
    }
  }

  [[nodiscard]] bool is_command(const std::string& word) {
    return !app_.get_subcommands([&](CLI::App* known) { return known->check_name(word); }).empty();
  }

  CLI::App& command(const char* name, const char* description, const char* examples) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.footer(examples);
    app.add_option("MODEL", arguments_.model,
                   "A file, or a spec such as gen:garnet,n=1e6 (see generate --help)")
        ->required();
    add_json(app);
    ReadOptions& read = arguments_.read;
    const char* group = "Reading the model";
    app.add_option("--format", read.format, "h5, mtx or edges; else the content decides")
        ->group(group);
    app.add_flag("--normalize", arguments_.normalize, "Scale each row's weights to sum to 1")
        ->group(group);
    app.add_flag("--transpose", read.transpose, "The file holds columns as sources")->group(group);
    app.add_flag("--undirected", read.undirected, "Every edge counts both ways")->group(group);
    app.add_flag("--unweighted", read.unweighted, "Ignore the weights in the file")->group(group);
    return app;
  }

  void add_solve_command() {
    CLI::App& app =
        *app_.add_subcommand("solve", "The best stickiness for a sticky walk, and its value");
    app.footer(solve_examples);
    app.add_option("MODEL", arguments_.model, "gen:sticky-er, gen:sticky-pa or gen:sticky-grid")
        ->required()
        ->check([](const std::string& model) {
          return model.starts_with("gen:sticky-")
                     ? ""
                     : "solve takes only gen:sticky-er, gen:sticky-pa and gen:sticky-grid; for a "
                       "chain's value, use evaluate";
        });
    add_json(app);
    app.add_option("--discount", arguments_.discount, "The discount, below 1");
    CLI::Option* maximize =
        app.add_flag("--maximize")->description("Seek the greatest reward [default]");
    app.add_flag("--minimize", arguments_.minimize, "Seek the least, which no sticky walk has")
        ->excludes(maximize);
    add_solver_options(app);
  }

  void add_json(CLI::App& app) {
    app.add_flag("--json", arguments_.json, "Print the summary as JSON");
  }

  void add_output(CLI::App& app) {
    app.add_option("-o,--output", arguments_.output, "The result, as .h5 or .csv");
  }

  void add_tolerance(CLI::App& app) {
    app.add_option(
           "--tol", arguments_.solver.tolerance,
           "The error allowed: relative to the largest |value|, or in l1 for a distribution")
        ->capture_default_str();
  }

  void add_value_options(CLI::App& app) {
    app.add_option("--discount", arguments_.discount, "The discount; 1 gives the total reward");
    CLI::Option* until = app.add_option("--until", arguments_.until,
                                        "The reward until these states, such as 3,17, are hit");
    CLI::Option* reach =
        app.add_option("--reach", arguments_.reach, "The probability of ever hitting these states")
            ->excludes("--discount", until);
    app.add_flag("--average", arguments_.average, "The long-run reward per step, and the bias")
        ->excludes("--discount", until, reach);
    app.add_option("--rewards", arguments_.rewards,
                   "A CSV of state,reward, or one number for all; it replaces the model's own");
    app.add_option(
        "--transition-rewards", arguments_.transition_rewards,
        "A CSV of state,next_state,reward, or a Matrix Market file; they add to the rest");
  }

  void add_pagerank_options(CLI::App& app) {
    app.add_option("--damping", arguments_.damping, "The chance of following an edge [0.85]");
    app.add_option("--restart", arguments_.restart,
                   "A CSV of node,weight, or a list of nodes such as 3,17 [uniform]");
    add_choice(app, "--dangling", dangling_names,
               "Where a node without out-edges sends its mass [restart]",
               [this](Dangling rule) { arguments_.dangling = rule; });
  }

  void add_solver_options(CLI::App& app) {
    SolverOptions& solver = arguments_.solver;
    add_output(app);
    add_tolerance(app);
    app.add_option("--residual-tol", solver.residual_tolerance, "Stop on this l1 residual instead");
    app.add_option("--max-work", solver.max_work, "At most this many passes over the transitions");
    app.add_option("--initial", arguments_.initial, "Start from an earlier result");
    app.add_flag("--trace", arguments_.trace, "Record the course of the solve in an HDF5 result");
    add_choice(app, "--method", method_names, method_help,
               [this](Method method) { arguments_.solver.method = method; });
    add_choice(app, "--schedule", schedule_names,
               "RLGL's green lights [" + name_in(schedule_names, solver.schedule) + "]",
               [this](Schedule schedule) {
                 arguments_.solver.schedule = schedule;
                 scheduled_ = true;
               });
  }

  void add_sampling_options(CLI::App& app) {
    Sampling& sampling = arguments_.sampling;
    app.add_option("--states", arguments_.states, "The states to estimate, such as 3,17 [all]")
        ->group(sampling_group);
    app.add_option("--confidence", sampling.confidence, "The least chance that all intervals hold")
        ->capture_default_str()
        ->group(sampling_group);
    app.add_option_function<double>(
           "--walks", [&](double walks) { sampling.walks = whole_number("--walks", walks, 2); },
           "So many from each state, or in all for PageRank [enough for --tol]")
        ->type_name("INT")
        ->group(sampling_group);
    app.add_option_function<double>(
           "--seed", [&](double seed) { sampling.seed = whole_number("--seed", seed, 0); },
           "Picks the random numbers [1]")
        ->type_name("INT")
        ->group(sampling_group);
  }

  template <class Table, class Store>
  static void add_choice(CLI::App& app, const char* option, const Table& table,
                         const std::string& description, Store store) {
    std::vector<std::string> names;
    names.reserve(table.size());
    for (const auto& entry : table) names.emplace_back(entry.first);
    app.add_option_function<std::string>(
           option, [&table, store](const std::string& name) { store(*choice_in(table, name)); },
           description)
        ->check(CLI::IsMember(names));
  }

  CLI::App app_{"Values of Markov chains and PageRank, distributed, with proved error bounds.",
                "valuerank"};
  Arguments arguments_;
  bool scheduled_ = false;
};

bool is_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' &&
         (word[1] == '-' || std::isalpha(static_cast<unsigned char>(word[1])) != 0);
}

// A slip such as -tol or -max_work must be refused, and not vanish among PETSc's options.
bool is_petsc_option(const std::string& word) {
  const bool is_name = word.find_first_of("-./=", 1) == std::string::npos;
  const bool is_slip = word == "-max_work" || word == "-residual_tol";
  return is_option(word) && is_name && !is_slip &&
         (word.find('_') != std::string::npos || word == "-info");
}

// The word after each of PETSc's options is its value, except for the one at `own_word`.
Arguments parse_split(const std::vector<std::string>& words, std::size_t own_word) {
  std::vector<std::string> own;
  std::vector<std::string> petsc;
  for (std::size_t k = 0; k < words.size(); ++k) {
    const bool value =
        k > 0 && k != own_word && is_petsc_option(words[k - 1]) && !is_option(words[k]);
    (value || is_petsc_option(words[k]) ? petsc : own).push_back(words[k]);
  }
  return Parser().parse(std::move(own), std::move(petsc));
}

}  // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
  try {
    return parse_split(words, 0);
  } catch (const Error&) {
    // Only PETSc knows which of its options take a value: in `-log_view MODEL`, none does.
    for (std::size_t k = 1; k < words.size(); ++k) {
      try {
        if (is_petsc_option(words[k - 1])) return parse_split(words, k);
      } catch (const Error&) {
        continue;
      }
    }
    throw;
  }
}

}  // namespace valuerank
