#include "cli/inputs.hpp"

#include <cmath>
#include <filesystem>

#include "cli/names.hpp"
#include "valuerank/base/parse.hpp"
#include "valuerank/generators/generate.hpp"
#include "valuerank/io/read_table.hpp"
#include "valuerank/io/transition_rewards.hpp"

namespace valuerank {
namespace {

std::optional<double> as_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_exactly<double>(text);
}

// Calls visit(attribute's name, member) for each argument that defines the problem.
template <class SomeArguments, class Visit>
void for_each_problem_argument(SomeArguments& arguments, Visit visit) {
  visit("discount", arguments.discount);
  visit("until", arguments.until);
  visit("reach", arguments.reach);
  visit("average", arguments.average);
  visit("rewards", arguments.rewards);
  visit("transition_rewards", arguments.transition_rewards);
  visit("damping", arguments.damping);
  visit("restart", arguments.restart);
  visit("format", arguments.read.format);
  visit("normalize", arguments.normalize);
  visit("transpose", arguments.read.transpose);
  visit("undirected", arguments.read.undirected);
  visit("unweighted", arguments.read.unweighted);
}

template <class T>
std::optional<T> find_attribute(const Attributes& attributes, std::string_view name) {
  for (const Attribute& attribute : attributes) {
    const T* value = std::get_if<T>(&attribute.value);
    if (attribute.name == name && value != nullptr) return *value;
  }
  return {};
}

Buffer<double> load_state_rewards(const Arguments& arguments, Model& model) {
  const Partition& partition = model.graph.partition();
  std::optional<Buffer<double>> own = std::exchange(model.rewards, {});
  if (!arguments.rewards) {
    if (own) return std::move(*own);
    if (arguments.transition_rewards) return Buffer<double>(partition.owned(), 0);
    throw SharedError(
        Fault::usage,
        fmt::format(
            "{} holds no rewards; give --rewards a file or a number, or --transition-rewards",
            arguments.model));
  }
  const std::optional<double> constant = as_number(*arguments.rewards);
  if (!constant) return read_rewards(*arguments.rewards, partition, model.ids);
  if (!std::isfinite(*constant)) throw SharedError(Fault::usage, "--rewards must be finite");
  return Buffer<double>(partition.owned(), *constant);
}

}  // namespace

Model load_model(const Communicator& communicator, const Arguments& arguments, bool probabilities) {
  ReadOptions options = arguments.read;
  options.require_stochastic = probabilities && !arguments.normalize;
  if (!is_generator_spec(arguments.model))
    return read_model(communicator, arguments.model, options);
  Model model = reshape(generate(communicator, arguments.model), options);
  check_row_sums(model, arguments.model, options);
  return model;
}

Buffer<double> load_rewards(const Arguments& arguments, Model& model) {
  Buffer<double> rewards = load_state_rewards(arguments, model);
  if (arguments.transition_rewards) {
    add_transition_rewards(*arguments.transition_rewards, model, arguments.read, rewards);
  }
  return rewards;
}

std::optional<Buffer<double>> load_restart(const Arguments& arguments, const Model& model) {
  if (!arguments.restart) return {};
  const Partition& partition = model.graph.partition();
  // A folder is no table: `--restart docs` may well mean a node.
  std::error_code ignored;
  const auto status = std::filesystem::status(*arguments.restart, ignored);
  bool is_file = exists(status) && !is_directory(status);
  partition.communicator().broadcast(is_file);
  if (is_file) return read_restart(*arguments.restart, partition, model.ids);
  try {
    return indicator_of_set(*arguments.restart, partition, model.ids);
  } catch (const SharedError& error) {
    throw SharedError(error.fault(), fmt::format("--restart {} names no file, and {}",
                                                 *arguments.restart, error.what()));
  }
}

PageRankProblem load_pagerank(const Arguments& arguments, const Model& model) {
  return {arguments.damping.value(), arguments.dangling.value(), load_restart(arguments, model)};
}

std::optional<Buffer<double>> load_initial(const Arguments& arguments, const Model& model) {
  if (!arguments.initial) return {};
  return read_result_values(*arguments.initial, model.graph.partition(), model.ids);
}

Attributes describe_problem(const Arguments& arguments) {
  Attributes attributes;
  for_each_problem_argument(arguments, [&]<class T>(const char* name, const T& member) {
    if constexpr (std::is_same_v<T, bool>) {
      if (member) attributes.push_back({name, true});
    } else {
      if (member) attributes.push_back({name, *member});
    }
  });
  if (arguments.dangling)
    attributes.push_back({"dangling", name_in(dangling_names, *arguments.dangling)});
  return attributes;
}

Arguments recall_problem(Arguments arguments, const Attributes& stored) {
  // Another file may hold the same model in another form, which the stored format would misread.
  const std::string made_from = find_attribute<std::string>(stored, "model").value_or("");
  const bool same_file = std::filesystem::path(made_from).filename() ==
                         std::filesystem::path(arguments.model).filename();
  const Arguments given = arguments;
  for_each_problem_argument(arguments, [&]<class T>(const char* name, T& member) {
    if constexpr (std::is_same_v<T, bool>) {
      member = member || find_attribute<bool>(stored, name).value_or(false);
    } else {
      if (!member) member = find_attribute<typename T::value_type>(stored, name);
    }
  });
  if (!same_file) arguments.read.format = given.read.format;
  if (given.has_criterion() || given.damping) {
    arguments.discount = given.discount;
    arguments.until = given.until;
    arguments.reach = given.reach;
    arguments.average = given.average;
    arguments.damping = given.damping;
  }
  if (!arguments.dangling) {
    arguments.dangling =
        choice_in(dangling_names, find_attribute<std::string>(stored, "dangling").value_or(""));
  }
  return arguments;
}

}  // namespace valuerank
