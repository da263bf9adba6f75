#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <set>

#include "cli/check_arguments.hpp"
#include "cli/help_texts.hpp"
#include "cli/petsc_options.hpp"
#include "cli/problem_record.hpp"
#include "valuerank/base/names.hpp"
#include "valuerank/generators/generate.hpp"

namespace valuerank {
namespace {

constexpr const char* sampling_group = "Monte Carlo, where --tol is 0.01 unless given";
constexpr double sampling_tolerance = 0.01;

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
    app_.require_subcommand(1)->footer(help::overview);
    app_.set_version_flag("--version", "valuerank " VALUERANK_VERSION);

    CLI::App& evaluate =
        command("evaluate", "The value of a Markov chain with rewards, or of an MDP's policy",
                help::evaluate_examples);
    add_value_options(evaluate);
    add_solver_options(evaluate);
    add_sampling_options(evaluate);

    add_solve_command();

    CLI::App& pagerank =
        command("pagerank", "PageRank, global or personalised", help::pagerank_examples);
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
    add_partition(classes);

    CLI::App& verify =
        command("verify", "Recompute a result's error bound, and check that a policy is optimal",
                help::verify_examples);
    verify.add_option("RESULT", arguments_.result, "A result, as .h5 or .csv")->required();
    add_value_options(verify);
    add_sense(verify);
    add_pagerank_options(verify);
    add_tolerance(verify);

    add_reward_options(
        command("check", "What a model holds, and what is wrong with it", help::check_examples));

    CLI::App& convert =
        command("convert", "Write a model in another format", help::convert_examples);
    add_reward_options(convert);
    add_model_output(convert);

    CLI::App& generate = *app_.add_subcommand("generate", "Write a built-in model");
    generate.add_option("SPEC", arguments_.model, "A family and its parameters")->required();
    add_model_output(generate);
    add_common(generate);
    generate.footer(generator_help() +
                    "\nExample:\n  valuerank generate gen:garnet,n=1e6,seed=1 -o garnet.h5");
  }

  [[nodiscard]] std::set<std::string> option_names() const {
    std::set<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) {
      for (const CLI::Option* option : command->get_options()) names.insert(option->get_name());
    }
    return names;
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
    if (arguments_.command == "solve") arguments_.minimize = arguments_.minimizes();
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
    add_common(app);
    ReadOptions& read = arguments_.read;
    const char* group = "Reading the model";
    app.add_option("--format", read.format, input_formats() + "; else the content decides")
        ->group(group);
    app.add_flag("--normalize", read.normalize, "Scale each row's weights to sum to 1")
        ->group(group);
    app.add_flag("--transpose", read.transpose, "The file holds columns as sources")->group(group);
    app.add_flag("--undirected", read.undirected, "Every edge counts both ways")->group(group);
    app.add_flag("--unweighted", read.unweighted, "Ignore the weights in the file")->group(group);
    app.add_option("--labels", arguments_.labels, "A PRISM or Storm label file")->group(group);
    app.add_option("--policy", arguments_.policy,
                   "A CSV of state,action[,probability], or a result of solve")
        ->group(group);
    return app;
  }

  void add_solve_command() {
    CLI::App& app =
        command("solve", "An optimal policy of an MDP, and its value", help::solve_examples);
    app.remove_option(app.get_option("--policy"));
    add_value_options(app);
    add_sense(app);
    add_solver_options(app);
    app.add_option("--q-values", arguments_.q_values,
                   "Also write each action's value, as state,action,q, to this .h5 or .csv");
  }

  void add_sense(CLI::App& app) {
    CLI::Option* maximize = app.add_flag_callback(
        "--maximize", [this] { arguments_.minimize = false; },
        "The best is the greatest [default]");
    app.add_flag_callback(
           "--minimize", [this] { arguments_.minimize = true; }, "The best is the least")
        ->excludes(maximize);
  }

  void add_common(CLI::App& app) {
    app.add_flag("--json", arguments_.json, "Print the summary as JSON");
    app.add_option_function<std::uint64_t>(
           "--memory-per-rank", [this](std::uint64_t bytes) { arguments_.memory_per_rank = bytes; },
           "The memory to count on, such as 2GB, in place of what is free")
        ->transform(CLI::AsSizeValue(true).description(""))
        ->type_name("SIZE");
  }

  void add_output(CLI::App& app) {
    app.add_option("-o,--output", arguments_.output, "The result, as .h5 or .csv");
  }

  void add_partition(CLI::App& app) {
    add_choice(app, "--partition", partitioner_names,
               "Ranks get blocks of states, or parts that PT-Scotch finds [blocks]",
               [this](Partitioner partitioner) { arguments_.partitioner = partitioner; });
  }

  void add_model_output(CLI::App& app) {
    app.add_option("-o,--output", arguments_.output, "The model; its extension gives the format")
        ->required();
    app.add_option("--to", arguments_.output_format,
                   input_formats() + "; else the extension decides");
    const auto store = [this](const std::vector<std::string>& names) {
      for (const std::string& name : names)
        arguments_.dropped.push_back(choice_in(part_names, name).value());
    };
    app.add_option_function<std::vector<std::string>>("--drop", store, "What may be lost")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(names_in(part_names)));
  }

  void add_tolerance(CLI::App& app) {
    app.add_option(
           "--tol", arguments_.solver.tolerance,
           "The error allowed: relative to the largest |value|, or in l1 for a distribution")
        ->capture_default_str();
  }

  void add_value_options(CLI::App& app) {
    app.add_option("--discount", arguments_.discount, "The discount; 1 gives the total reward");
    CLI::Option* until = app.add_option(
        "--until", arguments_.until, "The reward until a label, or states such as 3,17, are hit");
    CLI::Option* reach =
        app.add_option("--reach", arguments_.reach, "The probability of ever hitting these states")
            ->excludes("--discount", until);
    app.add_flag("--average", arguments_.average, "The long-run reward per step, and the bias")
        ->excludes("--discount", until, reach);
    add_reward_options(app);
  }

  void add_reward_options(CLI::App& app) {
    app.add_option("--rewards", arguments_.rewards,
                   "A file of rewards per state or action, or one number for all; it replaces the "
                   "model's own");
    app.add_option("--transition-rewards", arguments_.transition_rewards,
                   "A file of rewards per transition; they add to the rest");
    app.add_option("--reward-name", arguments_.read.reward_name,
                   "Which reward structure, where the file holds several");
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
    CLI::Option* checkpoint =
        app.add_option("--checkpoint", arguments_.checkpoint,
                       "Save progress to this file, and resume from it; SIGUSR1 saves and stops");
    app.add_option("--checkpoint-every", arguments_.checkpoint_seconds, "Seconds between saves")
        ->capture_default_str()
        ->needs(checkpoint);
    app.add_flag("--trace", arguments_.trace, "Record the course of the solve in an HDF5 result");
    add_partition(app);
    add_choice(app, "--method", method_names, help::method_help,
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
    app.add_option_function<std::string>(
           option,
           [&table, store](const std::string& name) { store(choice_in(table, name).value()); },
           description)
        ->check(CLI::IsMember(names_in(table)));
  }

  CLI::App app_{"Markov chains, MDPs and PageRank, distributed, with proved error bounds.",
                "valuerank"};
  Arguments arguments_;
  bool scheduled_ = false;
};

}  // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
  const auto is_own = [own = Parser().option_names()](const std::string& name) {
    return own.contains(name);
  };
  std::optional<Error> first_failure;
  for (SplitWords& split : ways_to_split(words, is_own)) {
    try {
      Arguments arguments = Parser().parse(std::move(split.own), std::move(split.petsc));
      arguments.command_line = command_line_of(words);
      return arguments;
    } catch (const Error& error) {
      if (!first_failure) first_failure = error;
    }
  }
  throw Error(first_failure.value());
}

}  // namespace valuerank
