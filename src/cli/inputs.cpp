#include "cli/inputs.hpp"

#include <cmath>
#include <filesystem>

#include "cli/memory_needs.hpp"
#include "valuerank/base/parse.hpp"
#include "valuerank/generators/generate.hpp"
#include "valuerank/io/read_table.hpp"
#include "valuerank/model/repartition.hpp"
#include "valuerank/model/rewards.hpp"

namespace valuerank {
namespace {

std::optional<double> as_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_exactly<double>(text);
}

// A sticky walk's policy is a number for each state, and takes effect as the model is built.
bool sets_stickiness(const Arguments& arguments) {
  return arguments.policy && is_sticky_spec(arguments.model);
}

Model generate_model(const Communicator& communicator, const Arguments& arguments) {
  if (!sets_stickiness(arguments)) return generate(communicator, arguments.model);
  return generate_with_stickiness(communicator, arguments.model, [&](const Partition& partition) {
    Buffer<double> stickiness = read_result_values(
        *arguments.policy, partition, StateIds::consecutive(partition.first()), "action");
    communicator.agree([&] {
      for (Index i = 0; i < partition.owned(); ++i) {
        if (stickiness[i] >= 0 && stickiness[i] < 1) continue;
        throw Error(Fault::bad_input,
                    fmt::format("{}: the stickiness {} of state {} is not in [0, 1)",
                                *arguments.policy, stickiness[i], partition.first() + i));
      }
    });
    return stickiness;
  });
}

Rewards load_row_rewards(const std::string& source, const Model& model,
                         const ReadOptions& options) {
  const std::optional<double> constant = as_number(source);
  if (!constant) return read_rewards(source, model, options);
  if (!std::isfinite(*constant)) throw SharedError(Fault::usage, "--rewards must be finite");
  return {.per_row = Buffer<double>(model.rows.rows(), *constant)};
}

void require_lone_rewards(const Model& model, const Arguments& arguments) {
  if (model.rewards.size() <= 1) return;
  std::string names;
  for (const Rewards& rewards : model.rewards) names += (names.empty() ? "" : ", ") + rewards.name;
  throw SharedError(Fault::usage,
                    fmt::format("{} holds several reward structures; give --reward-name one of {}",
                                arguments.model, names));
}

void attach_rewards(Model& model, const Arguments& arguments, const ReadOptions& options) {
  if (arguments.rewards) {
    model.rewards.clear();
    model.rewards.push_back(load_row_rewards(*arguments.rewards, model, options));
  }
  if (arguments.transition_rewards) {
    require_lone_rewards(model, arguments);
    const bool alone = model.rewards.empty();
    if (alone) model.rewards.emplace_back();
    add_to(model, model.rewards.front(),
           read_transition_rewards(*arguments.transition_rewards, model, options));
    // This is how PRISM and Storm give rewards to actions.
    if (alone && model.choices) fold_if_lossless(model, model.rewards.front());
  }
  if (options.reward_name) {
    select_rewards(model, arguments.rewards.value_or(arguments.model), *options.reward_name);
  }
}

Buffer<double> restart_weights(const Arguments& arguments, const LoadedChain& model) {
  const Partition& partition = model.states.original();
  // A folder is no table: `--restart docs` may well mean a node.
  std::error_code ignored;
  const auto status = std::filesystem::status(*arguments.restart, ignored);
  bool is_file = exists(status) && !is_directory(status);
  partition.communicator().broadcast(is_file);
  if (is_file) return read_restart(*arguments.restart, partition, model.states.ids());
  Buffer<double> indicator;
  try {
    indicator = model.indicator_of(*arguments.restart);
  } catch (const SharedError& error) {
    throw SharedError(error.fault(), fmt::format("--restart {} names no file, and {}",
                                                 *arguments.restart, error.what()));
  }
  if (!partition.communicator().any(std::ranges::count(indicator, 1) > 0)) {
    throw SharedError(Fault::bad_input,
                      fmt::format("--restart {}: no state has that label", *arguments.restart));
  }
  return indicator;
}

}  // namespace

ModelFile load_model(const Communicator& communicator, const Arguments& arguments,
                     const ReadOptions& options, bool with_rewards) {
  ModelFile file =
      is_generator_spec(arguments.model)
          ? adopt_model(generate_model(communicator, arguments), arguments.model, options)
          : read_model(communicator, arguments.model, options);
  ReadOptions as_read = options;
  as_read.format = file.format;
  Model& model = file.model;
  if (arguments.labels) {
    for (auto& label : read_labels(*arguments.labels, model, as_read)) {
      model.labels[label.first] = std::move(label.second);
    }
  }
  with_rewards ? attach_rewards(model, arguments, as_read) : model.rewards.clear();
  return file;
}

ModelFile under_policy(ModelFile file, const Arguments& arguments, ReadOptions options) {
  if (!arguments.policy || sets_stickiness(arguments)) return file;
  options.format = file.format;
  const Policy policy = read_policy(*arguments.policy, file.model, options);
  file.model = follow_policy(std::move(file.model), policy);
  return file;
}

Buffer<double> take_rewards(Model& model, const Arguments& arguments) {
  require_lone_rewards(model, arguments);
  if (model.rewards.empty()) {
    throw SharedError(Fault::usage, fmt::format("{} holds no rewards; give --rewards a file or a "
                                                "number, or --transition-rewards",
                                                arguments.model));
  }
  Rewards rewards = std::move(model.rewards.front());
  model.rewards.clear();
  fold_into_rows(model, rewards);
  return std::move(rewards.per_row).value();
}

Criterion criterion_of(const Arguments& arguments, std::span<const std::uint8_t> set) {
  using Kind = Criterion::Kind;
  const Kind kind = arguments.average ? Kind::average
                    : arguments.reach ? Kind::reach
                    : arguments.until ? Kind::until
                                      : Kind::total;
  return {kind, arguments.discount.value_or(1), set};
}

Buffer<double> LoadedChain::indicator_of(std::string_view set) const {
  return indicator_of_set(set, states.original(), states.ids(), labels);
}

LoadedChain load_chain(const Communicator& communicator, const Arguments& arguments,
                       Purpose purpose, Summary& summary) {
  ReadOptions options = arguments.read;
  options.row_sums = purpose >= Purpose::probabilities ? RowSums::one : RowSums::any;
  ModelFile file = load_model(communicator, arguments, options, purpose == Purpose::rewards);
  summary.describe(file.model);
  summary.add_notes(file.notes);
  Model model = under_policy(std::move(file), arguments, options).model;
  if (arguments.policy) summary.fingerprint().add_under_policy(model);
  if (model.offers_choice()) {
    if (purpose != Purpose::structure) {
      throw SharedError(Fault::usage,
                        fmt::format("{} is an MDP; give --policy, or use solve for the best one",
                                    arguments.model));
    }
    const Policy all{Buffer<double>(model.rows.rows(), 1)};
    model = follow_policy(std::move(model), all);
  }
  Buffer<double> rewards;
  if (purpose == Purpose::rewards) rewards = take_rewards(model, arguments);
  model.choices.reset();
  require_memory_to_solve(arguments, model, rewards);
  Placement states = place_states(model, arguments, summary);
  if (purpose == Purpose::rewards) rewards = states.apply(std::move(rewards));
  return {Graph(states.partition(), take_renumbered_rows(model, states)), std::move(states),
          std::move(model.labels), std::move(rewards)};
}

std::optional<Buffer<double>> load_restart(const Arguments& arguments, const LoadedChain& model,
                                           Summary& summary) {
  if (!arguments.restart) return {};
  Buffer<double> restart = restart_weights(arguments, model);
  summary.fingerprint().add_array<double>(Input::restart, restart);
  return model.states.apply(std::move(restart));
}

PageRankProblem load_pagerank(const Arguments& arguments, const LoadedChain& model,
                              Summary& summary) {
  return {arguments.damping.value(), arguments.dangling.value(),
          load_restart(arguments, model, summary)};
}

std::optional<Buffer<double>> load_initial(const Arguments& arguments, const Placement& states) {
  if (!arguments.initial) return {};
  return states.apply(read_result_values(*arguments.initial, states.original(), states.ids()));
}

Buffer<std::uint8_t> load_set(const Arguments& arguments, const Placement& states,
                              const Labels& labels, Summary& summary) {
  const std::optional<std::string>& listed = arguments.reach ? arguments.reach : arguments.until;
  if (!listed) return {};
  const Buffer<double> marks = indicator_of_set(*listed, states.original(), states.ids(), labels);
  summary.fingerprint().add_array<double>(Input::set, marks);
  return states.apply(Buffer<std::uint8_t>(marks.begin(), marks.end()));
}

}  // namespace valuerank
