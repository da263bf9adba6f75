#include "io/hdf5/native_names.hpp"

#include "io/hdf5/find_states.hpp"
#include "io/hdf5/native_layout.hpp"
#include "io/limits.hpp"
#include "valuerank/parallel/deliver.hpp"

namespace valuerank::hdf5 {

StateIds read_state_ids(const Reader& file, const Partition& partition) {
  StateIds ids = StateIds::consecutive(partition.first());
  file.read_whole_if_present(native::states, [&](const Dataset& dataset) {
    dataset.require_size(partition.states(), "one for each state");
    ids = dataset.read_ids(partition.first(), partition.owned());
  });
  if (ids.kind() == StateIds::Kind::consecutive || ids.start_of_run(partition)) return ids;

  // Of two states with the same id, the lookup finds the first.
  Index repeated = partition.owned();
  find_states(partition, ids, ids, partition.owned(), [&](Index first, auto states) {
    for (Index k = 0; k < std::ssize(states); ++k) {
      if (states[k] != partition.first() + first + k) repeated = std::min(repeated, first + k);
    }
  });
  partition.communicator().agree([&] {
    if (repeated == partition.owned()) return;
    file.dataset(native::states)
        .refuse(partition.first() + repeated,
                fmt::format("another state is also '{}'", ids.text(repeated)));
  });
  return ids;
}

void read_action_names(const Reader& file, const Communicator& communicator, Count first_row,
                       Choices& choices) {
  const Index rows = choices.offsets.back();
  const auto all_rows = communicator.sum<Count>(rows);
  file.read_whole_if_present(native::actions, [&](const Dataset& dataset) {
    dataset.require_size(all_rows, "one for each row");
    constexpr Index batch = 1 << 16;
    StateIds names = StateIds::names();
    choices.name_rows([&](Index row) {
      if (row % batch == 0) names = dataset.read_ids(first_row + row, std::min(batch, rows - row));
      return names.text(row % batch);
    });
  });
}

Labels read_native_labels(const Reader& file, const Partition& partition) {
  struct Labelled {
    Index state;
  };
  const Communicator& communicator = partition.communicator();
  Labels labels;
  communicator.agree([&] {
    for (const std::string& name : file.members(native::labels, most_labels)) labels[name];
  });
  for (auto& label : labels) {
    const std::string name = fmt::format("{}/{}", native::labels, label.first);
    Buffer<Labelled> own;
    file.read_whole(name, [&](const Dataset& dataset) {
      if (dataset.size() > partition.states()) dataset.refuse("lists more states than there are");
      if (dataset.size() == 0) return;  // NumPy makes an empty list one of reals.
      const Partition shares = Partition::even(communicator, static_cast<Index>(dataset.size()));
      for (const Count state : dataset.read<Count>(shares.first(), shares.owned())) {
        if (state < 0 || state >= partition.states()) {
          dataset.refuse(shares.first() + std::ssize(own),
                         fmt::format("{} is not among the states' places, 0 to {}", state,
                                     partition.states() - 1));
        }
        own.push_back({static_cast<Index>(state)});
      }
    });
    deliver<Labelled>(partition, own, [&](const Labelled& labelled) {
      label.second.push_back(labelled.state - partition.first());
    });
    std::ranges::sort(label.second);
    communicator.agree([&] {
      if (std::ranges::adjacent_find(label.second) == label.second.end()) return;
      file.dataset(name).refuse("a state is listed twice; give the states' places, not a mask");
    });
  }
  return labels;
}

}  // namespace valuerank::hdf5
