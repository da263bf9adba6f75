#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/memory_report.hpp"
#include "valuerank/generators/generate.hpp"

namespace valuerank {
namespace {

constexpr std::size_t most_listed = 20;

void say_list(Summary& summary, std::string_view title, std::vector<std::string> items) {
  if (items.size() > most_listed) {
    items.resize(most_listed);
    items.emplace_back("...");
  }
  summary.say(fmt::format("{}: {}", title,
                          items.empty() ? "none" : fmt::format("{}", fmt::join(items, ", "))));
}

// Collective. The first few, in order of their bytes.
std::vector<std::string> some_action_names(const Model& model) {
  const auto first_few = [](const auto& name_at, std::size_t count) {
    std::set<std::string> names;
    for (std::size_t k = 0; k < count; ++k) {
      names.emplace(name_at(k));
      if (names.size() > most_listed + 1) names.erase(std::prev(names.end()));
    }
    return std::vector(names.begin(), names.end());
  };
  const StateIds& own = model.choices.value().names;
  const std::vector<std::string> all = model.communicator().gather_texts(
      first_few([&](std::size_t k) { return own.name(static_cast<Index>(k)); }, own.name_count()));
  return first_few([&](std::size_t k) { return all[k]; }, all.size());
}

// Collective.
void describe_actions(const Model& model, Summary& summary) {
  Index most = 1;
  Index fewest = std::numeric_limits<Index>::max();
  for (Index i = 0; i < model.partition.owned(); ++i) {
    most = std::max(most, model.choices->count(i));
    fewest = std::min(fewest, model.choices->count(i));
  }
  most = model.communicator().max(most);
  fewest = model.communicator().min(fewest);
  summary.add("most_actions", Count{most});
  summary.say(fewest == most ? fmt::format("actions: {} in each state", most)
                             : fmt::format("actions: {} to {} in a state", fewest, most));
  const std::vector<std::string> names = some_action_names(model);
  if (!names.empty()) say_list(summary, "action names", names);
  summary.add_list("actions", names);
}

// Collective.
void describe(const ModelFile& file, Summary& summary) {
  const Model& model = file.model;
  summary.describe(model);
  summary.add("format", file.format);
  summary.add("kind", std::string(model.choices ? "mdp" : "chain"));
  const auto start = model.ids.start_of_run(model.partition);
  summary.say(fmt::format("format: {}, {}, whose states {}", file.format,
                          model.choices ? "an MDP" : "a chain or a graph",
                          start               ? fmt::format("count from {}", *start)
                          : model.ids.named() ? "have names"
                                              : "have numbers of their own"));
  if (model.choices) describe_actions(model, summary);

  std::vector<std::string> names;
  std::vector<std::string> shown;
  for (const auto& [name, states] : model.labels) {
    names.push_back(name);
    shown.push_back(fmt::format("{} ({})", name, model.communicator().sum(std::ssize(states))));
  }
  summary.add_list("label_names", std::exchange(names, {}));
  say_list(summary, "labels", std::exchange(shown, {}));
  for (const Rewards& rewards : model.rewards) {
    names.push_back(rewards.name);
    const char* per_row = model.choices ? "action" : "state";
    shown.push_back(fmt::format("{}{}per {}{}{}", rewards.name, rewards.name.empty() ? "" : " ",
                                rewards.per_row ? per_row : "",
                                rewards.per_row && rewards.per_entry ? " and " : "",
                                rewards.per_entry ? "transition" : ""));
  }
  summary.add_list("reward_names", names);
  say_list(summary, "rewards", shown);
  summary.add_notes(file.notes);
}

// Collective. Answers from the spec or the header alone where the model is too large to read, and
// returns whether it has.
bool describe_unread(const Communicator& communicator, const Arguments& arguments,
                     Summary& summary) {
  // Building more takes minutes, and a spec has no contents to be wrong.
  constexpr double most_built = 2e8;
  const std::optional<StatedSize> stated = size_before_loading(communicator, arguments);
  // The loader refuses more states by name.
  if (!stated || stated->size.states >= static_cast<double>(std::numeric_limits<Index>::max()))
    return false;
  const ModelSize& size = stated->size;
  const bool bare_spec =
      is_generator_spec(arguments.model) && !arguments.alters_model() && !arguments.policy;
  const std::optional<std::string> obstacle = obstacle_to_reading(communicator, arguments, *stated);
  if (!obstacle && !(bare_spec && size.transitions > most_built)) return false;

  const bool is_mdp = size.rows > size.states;
  std::string sizes;
  const auto add_size = [&](const char* name, double count) {
    summary.add(name, static_cast<Count>(std::min(count, 0x1p62)));
    sizes += fmt::format("{:.0f} {}, ", count, name);
  };
  if (size.states > 0) add_size("states", size.states);
  if (is_mdp) add_size("choices", size.rows);
  add_size("transitions", size.transitions);
  summary.add("format", stated->format);
  if (size.states > 0) summary.add("kind", std::string(is_mdp ? "mdp" : "chain"));
  summary.add("contents_checked", false);
  summary.say(fmt::format("{}: {}by {}", arguments.model, sizes,
                          stated->sampled                      ? "a sample of its lines"
                          : is_generator_spec(arguments.model) ? "its spec"
                                                               : "its header"));
  describe_needs(communicator, arguments, stated->at_most(), summary);
  summary.end_load();
  summary.end_solve("none", Outcome{.converged = bare_spec});
  summary.add_list("problems", {});
  summary.say(bare_spec ? "the spec is sound; the model is large, and was not built or checked"
                        : "the contents were NOT checked, since they do not fit here");
  summary.finish();
  if (!bare_spec) throw SharedError(Fault::internal, obstacle.value_or(""));
  return true;
}

}  // namespace

bool run_check(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  if (describe_unread(communicator, arguments, summary)) return true;
  summary.add("contents_checked", true);
  ReadOptions options = arguments.read;
  options.row_sums = RowSums::one_if_meant;
  options.problems = std::make_shared<Problems>(most_listed);
  std::optional<std::string> last_problem;
  try {
    ModelFile file = load_model(communicator, arguments, options, true);
    describe(file, summary);
    describe_needs(communicator, arguments, ModelSize::of(file.model), summary);
    under_policy(std::move(file), arguments, options);
  } catch (const SharedError& error) {
    if (error.fault() != Fault::bad_input) throw;
    last_problem = error.what();
  }
  std::vector<std::string> problems = options.problems->found();
  if (last_problem && (problems.empty() || problems.front() != last_problem)) {
    problems.push_back(*last_problem);
  }

  summary.end_load();
  summary.end_solve("none", Outcome{.converged = problems.empty()});
  summary.add_list("problems", problems);
  for (const std::string& problem : problems) summary.say(problem);
  summary.say(problems.empty() ? "nothing is wrong"
                               : counted(std::ssize(problems), "problem") +
                                     (last_problem ? ", and checking stopped there"
                                                   : "; a line with one counts for nothing else"));
  summary.finish();
  if (!problems.empty()) throw SharedError(Fault::bad_input, problems.front());
  return true;
}

}  // namespace valuerank
