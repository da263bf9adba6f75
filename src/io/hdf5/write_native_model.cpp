#include "io/hdf5/native_layout.hpp"
#include "io/hdf5/native_offsets.hpp"
#include "valuerank/io/native_model.hpp"

namespace valuerank {
namespace {

namespace native = hdf5::native;

void write_actions(hdf5::Writer& file, const Model& model) {
  const Choices& choices = model.choices.value();
  write_offsets(file, model.communicator(), native::choices, choices.offsets);
  if (!model.communicator().any(!choices.name_of.empty())) return;
  StateIds names = StateIds::names();
  model.communicator().agree([&] {
    model.for_each_row([&](Index i, Index row) {
      const std::string_view name = choices.name(row);
      names.append(name.empty() ? std::to_string(row - choices.offsets[i]) : std::string(name));
    });
  });
  file.write_ids(native::actions, as_numbers_if_possible(model.communicator(), std::move(names)),
                 model.rows.rows());
}

void write_rewards(hdf5::Writer& file, const Rewards& rewards, const std::string& group) {
  if (rewards.per_row) file.write<double>(native::row_rewards(group), *rewards.per_row);
  if (rewards.per_entry) file.write<double>(native::entry_rewards(group), *rewards.per_entry);
}

}  // namespace

void write_native_model(const std::string& path, const Model& model) {
  const Partition& partition = model.partition;
  hdf5::Writer file(model.communicator(), path);
  write_offsets(file, model.communicator(), native::offsets, model.rows.offsets);
  file.write<Index>(native::columns, model.rows.columns);
  file.write<double>(native::weights, model.rows.values);
  if (model.choices) write_actions(file, model);
  if (model.ids.start_of_run(partition) != 0) {
    file.write_ids(native::states, model.ids, partition.owned());
  }
  for (const auto& label : model.labels) {
    file.write<Index>(fmt::format("{}/{}", native::labels, label.first), std::ssize(label.second),
                      [&](auto put) {
                        for (const Index i : label.second) put(partition.first() + i);
                      });
  }
  Attributes attributes;
  for (const Rewards& rewards : model.rewards) {
    const bool lone = model.rewards.size() == 1;
    write_rewards(file, rewards,
                  lone ? "" : fmt::format("{}/{}", native::reward_structures, rewards.name));
    if (lone && !rewards.name.empty()) attributes.push_back({native::reward_name, rewards.name});
  }
  file.commit(std::move(attributes));
}

}  // namespace valuerank
