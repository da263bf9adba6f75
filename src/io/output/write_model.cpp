#include "valuerank/io/write_model.hpp"

#include <algorithm>

#include "io/output/model_writers.hpp"
#include "valuerank/io/native_model.hpp"
#include "valuerank/io/read_model.hpp"
#include "valuerank/io/result.hpp"
#include "valuerank/model/rewards.hpp"

namespace valuerank {
namespace {

using io::ModelOutput;

// What a format can hold.
enum Holds : unsigned {
  actions = 1U << 0U,
  action_names = 1U << 1U,
  any_state_ids = 1U << 2U,
  labels = 1U << 3U,
  rewards = 1U << 4U,
  reward_names = 1U << 5U,
  several_rewards = 1U << 6U,
  transition_rewards = 1U << 7U,
  any_weights = 1U << 8U,
  everything = ~0U
};

struct Format {
  std::string_view name;
  std::string_view description;
  std::array<std::string_view, 2> extensions;
  unsigned holds;
  void (*write)(ModelOutput&);
};

void write_hdf5(ModelOutput& output) {
  const Model& model = output.model();
  const auto is_no_name = [](std::string_view name) {
    return name.empty() || name == "." || name.find('/') < name.size();
  };
  output.refuse_if(std::ranges::any_of(model.labels, is_no_name, &Labels::value_type::first),
                   "a label with / in its name", Part::labels);
  output.refuse_if(
      model.rewards.size() > 1 && std::ranges::any_of(model.rewards, is_no_name, &Rewards::name),
      "several reward structures if one has / in its name; pick one with --reward-name", {});
  write_native_model(output.path(), model);
}

constexpr std::array formats{
    Format{"h5", "a native model", {".h5", ".hdf5"}, everything, write_hdf5},
    Format{"csv",
           "a transition table",
           {".csv"},
           actions | action_names | any_state_ids | rewards | transition_rewards | any_weights,
           io::write_transition_table},
    Format{"mtx", "a Matrix Market file", {".mtx"}, any_weights, io::write_matrix_market},
    Format{"edges",
           "an edge list",
           {".txt", ".edges"},
           any_state_ids | any_weights,
           io::write_edge_list},
    Format{"prism",
           "a PRISM model",
           {".tra"},
           actions | action_names | labels | rewards | reward_names | transition_rewards,
           io::write_prism},
    Format{"storm",
           "a Storm explicit model",
           {},
           actions | labels | rewards | transition_rewards,
           io::write_storm},
    Format{"drn",
           "a DRN file",
           {".drn"},
           actions | action_names | labels | rewards | reward_names | several_rewards,
           io::write_drn},
    Format{
        "petsc", "a PETSc binary matrix", {".bin", ".petsc"}, actions | rewards, io::write_petsc},
};

const Format& format_of(const Destination& destination) {
  const std::string extension = extension_of(destination.path);
  std::string known;
  for (const Format& format : formats) {
    for (const std::string_view own : format.extensions) {
      if (own.empty()) continue;
      if (!destination.format && own == extension) return format;
      known += fmt::format("{}{}", known.empty() ? "" : ", ", own);
    }
    if (destination.format == format.name) return format;
  }
  throw SharedError(
      Fault::usage,
      fmt::format("cannot write {}: the name must end in {}, or --to must give one of {}",
                  destination.path, known, input_formats()));
}

// Collective. Formats that number their states take those that count from 0 or from 1.
void check_state_ids(ModelOutput& output, const Format& format) {
  if ((format.holds & any_state_ids) != 0) return;
  const Model& model = output.model();
  const std::int64_t start = model.ids.start_of_run(model.partition).value_or(-1);
  output.refuse_if(start != 0 && start != 1, "the states' ids", Part::state_ids);
  const std::int64_t own_start = format.name == "mtx" ? 1 : 0;
  if (start == own_start) return;
  output.note(fmt::format("states count from {} in {}, so state {} is now state {}", own_start,
                          format.description, start, own_start));
}

// Collective.
void refuse_losses(ModelOutput& output, const Format& format) {
  const Model& model = output.model();
  const auto lacks = [&](Holds what) { return (format.holds & what) == 0; };
  output.refuse_if(model.offers_choice() && lacks(actions),
                   "an MDP; write another format, or give a --policy", {});
  check_state_ids(output, format);
  output.refuse_if(lacks(action_names) && model.choices && !model.choices->name_of.empty(),
                   "the actions' names", Part::action_names);
  output.refuse_if(lacks(labels) && !model.labels.empty(), "labels", Part::labels);
  output.refuse_if(lacks(rewards) && !model.rewards.empty(), "rewards", Part::rewards);
  output.refuse_if(lacks(several_rewards) && model.rewards.size() > 1,
                   "several reward structures; pick one with --reward-name", {});
  for (const Rewards& structure : model.rewards) {
    output.refuse_if(lacks(transition_rewards) && varies_within_rows(model, structure),
                     "rewards that depend on the next state", Part::transition_rewards);
    if (lacks(reward_names) && !structure.name.empty()) {
      output.note(fmt::format("the rewards are no longer called {}", quote(structure.name)));
    }
  }
}

}  // namespace

void drop(Model& model, Part part) {
  if (part == Part::state_ids) model.ids = StateIds::consecutive(model.partition.first());
  if (part == Part::action_names && model.choices)
    model.choices = {std::move(model.choices->offsets)};
  if (part == Part::labels) model.labels.clear();
  if (part == Part::rewards) model.rewards.clear();
  if (part == Part::transition_rewards) {
    for (Rewards& structure : model.rewards) fold_into_rows(model, structure);
  }
}

void check_writable(const Communicator& communicator, const Destination& destination) {
  format_of(destination);
  io::prepare_to_write(communicator, destination.path);
}

bool needs_probabilities(const Destination& destination) {
  return (format_of(destination).holds & any_weights) == 0;
}

Written write_model(const Destination& destination, const Model& model) {
  const Format& format = format_of(destination);
  ModelOutput output(model, destination, format.description);
  refuse_losses(output, format);
  format.write(output);
  Written written = std::move(output).commit();
  if (written.files.empty()) written.files = {destination.path};
  return written;
}

}  // namespace valuerank
