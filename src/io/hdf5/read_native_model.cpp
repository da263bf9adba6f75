#include <algorithm>
#include <cmath>
#include <limits>

#include "io/hdf5/native_layout.hpp"
#include "io/hdf5/native_names.hpp"
#include "io/hdf5/native_offsets.hpp"
#include "io/limits.hpp"
#include "valuerank/io/native_model.hpp"
#include "valuerank/model/rows.hpp"

namespace valuerank {
namespace {

using hdf5::counted_from_first;
using hdf5::Dataset;
using hdf5::Reader;
namespace native = hdf5::native;

struct Shape {
  bool is_mdp = false;
  Count states = 0, rows = 0, entries = 0;
};

// The last of a dataset of offsets.
Count end_of(const Dataset& offsets) {
  if (offsets.size() < 2) offsets.refuse("the model has no states");
  if (offsets.read<Count>(0, 1).front() != 0) offsets.refuse(0, "the first offset must be 0");
  return offsets.read<Count>(offsets.size() - 1, 1).front();
}

Shape check_shapes(const Reader& file, int ranks) {
  const Dataset offsets = file.dataset(native::offsets);
  Shape shape{file.has(native::choices), offsets.size() - 1, offsets.size() - 1, end_of(offsets)};
  if (shape.is_mdp) {
    const Dataset choices = file.dataset(native::choices);
    shape.states = choices.size() - 1;
    if (const Count end = end_of(choices); end != shape.rows) {
      choices.refuse(shape.states, fmt::format("the last offset is {}, but {} has {} rows", end,
                                               native::offsets, shape.rows));
    }
  }
  if (const auto excess = excess_of(shape.states, std::max(shape.rows, shape.entries), ranks)) {
    offsets.refuse(*excess);
  }
  for (const char* name : {native::columns, native::weights}) {
    file.dataset(name).require_size(shape.entries, "the last offset in /transitions/indptr");
  }
  return shape;
}

// Reads in pieces that are checked while they are in the cache, and refuses the first element that
// is not `valid`, by calling `refuse(place)`.
template <class T, class Valid, class Refuse>
Buffer<T> read_checked(const Dataset& dataset, Count first, Count count, Valid valid,
                       Refuse refuse) {
  constexpr Count piece_length = (512 << 10) / sizeof(T);
  Buffer<T> values(count);
  Count done = 0;
  do {  // Even an empty dataset must have the right type.
    const std::span piece = std::span(values).subspan(done, std::min(piece_length, count - done));
    dataset.read_into(first + done, piece);
    if (std::ranges::count_if(piece, valid) < std::ssize(piece)) {
      refuse(first + done + (std::ranges::find_if_not(piece, valid) - piece.begin()));
    }
  } while ((done += piece_length) < count);
  return values;
}

Buffer<Index> read_columns(const Dataset& dataset, Count first, Count count, Index states) {
  const auto is_state = [states](Index column) { return column >= 0 && column < states; };
  return read_checked<Index>(dataset, first, count, is_state, [&](Count place) {
    // Through 64 bits, so that a column too wide for Index is seen as it is.
    dataset.refuse(place, fmt::format("column {} is not among the states 0 to {}",
                                      dataset.read<Count>(place, 1).front(), states - 1));
  });
}

enum class Sign { any, not_negative };

Buffer<double> read_finite(const Dataset& dataset, Count first, Count count, Sign sign) {
  constexpr double greatest = std::numeric_limits<double>::max();
  const double least = sign == Sign::any ? -greatest : 0;
  const auto in_range = [least](double value) { return value >= least && value <= greatest; };
  return read_checked<double>(dataset, first, count, in_range, [&](Count place) {
    const double value = dataset.read<double>(place, 1).front();
    dataset.refuse(place, std::isfinite(value) ? fmt::format("the weight {} is negative", value)
                                               : fmt::format("{} is not a finite number", value));
  });
}

// The reward structures' names, and the groups that hold them.
std::vector<std::pair<std::string, std::string>> find_rewards(const Reader& file) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string& name : file.members(native::reward_structures, most_labels)) {
    const std::string group = fmt::format("{}/{}", native::reward_structures, name);
    // This refuses a structure that has neither part.
    if (file.members(group, most_labels).empty() || !file.has(native::entry_rewards(group))) {
      static_cast<void>(file.dataset(native::row_rewards(group)));
    }
    found.emplace_back(name, group);
  }
  if (file.has(native::row_rewards("")) || file.has(native::entry_rewards(""))) {
    const auto name = find_attribute<std::string>(file.attributes(), native::reward_name);
    found.emplace_back(name.value_or(found.empty() ? "" : "default"), "");
  }
  std::ranges::sort(found);
  return found;
}

// Collective. One dataset after another, so that any number of ranks reports the same fault.
void read_numbers(const Reader& file, const Shape& shape, Count first_row, Count first_entry,
                  Model& model) {
  const Communicator& communicator = model.communicator();
  SparseRows& rows = model.rows;
  const Index entries = rows.offsets.back();
  std::vector<std::pair<std::string, std::string>> structures;
  file.read_whole(native::columns, [&](const Dataset& dataset) {
    rows.columns = read_columns(dataset, first_entry, entries, model.partition.states());
  });
  file.read_whole(native::weights, [&](const Dataset& dataset) {
    rows.values = read_finite(dataset, first_entry, entries, Sign::not_negative);
  });
  communicator.agree([&] { structures = find_rewards(file); });
  const auto read_part = [&](const std::string& name, Count size, const char* reason, Count first,
                             Count count) {
    std::optional<Buffer<double>> part;
    file.read_whole_if_present(name, [&](const Dataset& dataset) {
      dataset.require_size(size, reason);
      part = read_finite(dataset, first, count, Sign::any);
    });
    return part;
  };
  for (const auto& [name, group] : structures) {
    model.rewards.push_back({name,
                             read_part(native::row_rewards(group), shape.rows, "one for each row",
                                       first_row, rows.rows()),
                             read_part(native::entry_rewards(group), shape.entries,
                                       "one for each stored transition", first_entry, entries)});
  }
}

// A state without actions is absorbing, which takes one empty row.
void give_every_state_a_row(Model& model) {
  Choices& choices = model.choices.value();
  if (std::ranges::adjacent_find(choices.offsets) == choices.offsets.end()) return;
  const auto spread = [&](auto& per_row, auto filler_before) {
    std::remove_reference_t<decltype(per_row)> wider;
    for (Index i = 0; i < choices.states(); ++i) {
      if (choices.count(i) == 0) wider.push_back(filler_before(choices.offsets[i]));
      wider.insert(wider.end(), per_row.begin() + choices.offsets[i],
                   per_row.begin() + choices.offsets[i + 1]);
    }
    wider.insert(wider.end(), per_row.begin() + choices.offsets.back(), per_row.end());
    per_row = std::move(wider);
  };
  spread(model.rows.offsets, [&](Index row) { return model.rows.offsets[row]; });
  if (!choices.name_of.empty()) spread(choices.name_of, [](Index) { return Choices::unnamed; });
  for (Rewards& rewards : model.rewards) {
    if (rewards.per_row) spread(*rewards.per_row, [](Index) { return 0.0; });
  }
  Buffer<Index> offsets(1, 0);
  for (Index i = 0; i < choices.states(); ++i) {
    offsets.push_back(
        checked_cast<Index>(Count{offsets.back()} + std::max<Index>(choices.count(i), 1),
                            "the number of choices on one rank"));
  }
  choices.offsets = std::move(offsets);
}

}  // namespace

Model read_native_model(const Communicator& communicator, const std::string& path) {
  const Reader file(communicator, path);
  Shape shape;
  communicator.agree([&] { shape = check_shapes(file, communicator.size()); });
  const Partition even = Partition::even(communicator, static_cast<Index>(shape.states));
  std::optional<hdf5::Extent> extent(std::in_place, file, shape.is_mdp, even);
  const Partition partition = even.balanced_by([&](Index i) { return extent->entries_before(i); });
  if (!(partition == even)) extent.emplace(file, shape.is_mdp, partition);

  Model model{partition, hdf5::read_state_ids(file, partition), {}};
  const Count first_row = extent->first_row;
  const Count first_entry = extent->offsets.front();
  communicator.agree([&] {
    model.rows.offsets = counted_from_first(extent->offsets, "the number of entries on one rank");
    if (!shape.is_mdp) return;
    model.choices = {counted_from_first(extent->choices, "the number of choices on one rank")};
  });
  extent.reset();
  read_numbers(file, shape, first_row, first_entry, model);
  if (model.choices) hdf5::read_action_names(file, communicator, first_row, *model.choices);
  model.labels = hdf5::read_native_labels(file, partition);
  communicator.agree([&] {
    std::vector<Buffer<double>*> per_entry;
    for (Rewards& rewards : model.rewards) {
      if (rewards.per_entry) per_entry.push_back(&*rewards.per_entry);
    }
    tidy_rows(model.rows, per_entry);
    if (model.choices) give_every_state_a_row(model);
  });
  return model;
}

}  // namespace valuerank
