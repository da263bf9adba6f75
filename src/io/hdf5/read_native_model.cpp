#include <algorithm>
#include <cmath>

#include "io/expected_reward.hpp"
#include "io/hdf5/find_states.hpp"
#include "io/hdf5/reader.hpp"
#include "valuerank/io/native_model.hpp"

namespace valuerank {
namespace {

using hdf5::Dataset;
using hdf5::Reader;

constexpr const char* offsets_name = "/transitions/indptr";
constexpr const char* columns_name = "/transitions/indices";
constexpr const char* weights_name = "/transitions/data";
constexpr const char* transition_rewards_name = "/transitions/rewards";
constexpr const char* rewards_name = "/rewards";
constexpr const char* choices_name = "/choices";
constexpr const char* ids_name = "/states";

constexpr std::string_view mdp_refusal =
    "each state must have exactly one action; this is an MDP, and only Markov chains are supported";

// Returns the number of states, once the datasets' lengths are known to fit together.
Index check_shapes(const Reader& file, const std::string& path) {
  const Dataset offsets = file.dataset(offsets_name);
  if (offsets.size() < 2) offsets.refuse("the model has no states");
  const auto states = checked_cast<Index>(offsets.size(), path + ": the length of indptr") - 1;
  if (file.has(choices_name) && file.dataset(choices_name).size() != offsets.size()) {
    file.dataset(choices_name).refuse(mdp_refusal);
  }
  if (offsets.read<Count>(0, 1).front() != 0) offsets.refuse(0, "the first offset must be 0");
  const Count entries = offsets.read<Count>(states, 1).front();
  for (const char* name : {columns_name, weights_name, transition_rewards_name}) {
    if (name == std::string_view(transition_rewards_name) && !file.has(name)) continue;
    file.dataset(name).require_size(entries, "the last offset in /transitions/indptr");
  }
  for (const char* name : {rewards_name, ids_name}) {
    if (file.has(name)) file.dataset(name).require_size(states, "one for each state");
  }
  return states;
}

void check_choices(const Dataset& dataset, const Partition& partition) {
  const Buffer<Count> choices = dataset.read<Count>(partition.first(), partition.owned() + 1);
  for (Count place = partition.first(); place <= partition.end(); ++place) {
    if (choices[place - partition.first()] != place) dataset.refuse(place, mdp_refusal);
  }
}

// The offsets of the owned rows into the whole file's entries.
Buffer<Count> read_offsets(const Dataset& dataset, const Partition& partition) {
  Buffer<Count> offsets = dataset.read<Count>(partition.first(), partition.owned() + 1);
  if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
    dataset.refuse(partition.first() + (fall - offsets.begin()),
                   fmt::format("the offsets fall from {} to {}", fall[-1], fall[0]));
  }
  return offsets;
}

// Collective.
Partition share_rows(const Communicator& communicator, const Reader& file,
                     const std::string& path) {
  Index states = 0;
  communicator.agree([&] { states = check_shapes(file, path); });
  const Partition even = Partition::even(communicator, states);
  communicator.agree([&] {
    if (file.has(choices_name)) check_choices(file.dataset(choices_name), even);
  });
  Buffer<Count> offsets;
  communicator.agree([&] { offsets = read_offsets(file.dataset(offsets_name), even); });
  return even.balanced_by([&](Index row) { return offsets[row] - offsets.front(); });
}

// Through 64 bits, so that a column too wide for Index is seen as it is.
Buffer<Index> read_columns(const Dataset& dataset, Count first, Count count, Index states) {
  Buffer<Index> columns(count);
  for (Count done = 0; done < count;) {
    const Count length = std::min(hdf5::block_length, count - done);
    for (const Count column : dataset.read<Count>(first + done, length)) {
      if (column < 0 || column >= states) {
        dataset.refuse(first + done, fmt::format("column {} is not among the states 0 to {}",
                                                 column, states - 1));
      }
      columns[done++] = static_cast<Index>(column);
    }
  }
  return columns;
}

enum class Sign { any, not_negative };

Buffer<double> read_finite(const Dataset& dataset, Count first, Count count, Sign sign) {
  Buffer<double> values = dataset.read<double>(first, count);
  for (Count k = 0; k < count; ++k) {
    if (!std::isfinite(values[k])) {
      dataset.refuse(first + k, fmt::format("{} is not a finite number", values[k]));
    }
    if (sign == Sign::not_negative && values[k] < 0) {
      dataset.refuse(first + k, fmt::format("the weight {} is negative", values[k]));
    }
  }
  return values;
}

// This rank's rows, and where their entries start in the file.
struct OwnedRows {
  SparseRows rows;
  Count first_entry = 0;
};

// Collective. One dataset after another, so that any number of ranks reports the same fault.
OwnedRows read_rows(const Reader& file, const Partition& partition, const std::string& path) {
  const Communicator& communicator = partition.communicator();
  SparseRows rows;
  Count first = 0;
  Index count = 0;
  communicator.agree([&] {
    const Buffer<Count> offsets = read_offsets(file.dataset(offsets_name), partition);
    first = offsets.front();
    count =
        checked_cast<Index>(offsets.back() - first, path + ": the number of entries on one rank");
    rows.offsets.resize(offsets.size());
    std::ranges::transform(offsets, rows.offsets.begin(),
                           [&](Count offset) { return static_cast<Index>(offset - first); });
  });
  communicator.agree([&] {
    rows.columns = read_columns(file.dataset(columns_name), first, count, partition.states());
  });
  communicator.agree([&] {
    rows.values = read_finite(file.dataset(weights_name), first, count, Sign::not_negative);
  });
  return {std::move(rows), first};
}

// r(s) += Σ P(s, s′)·R(s, s′)
void add_transition_rewards(const Dataset& dataset, const OwnedRows& owned,
                            std::span<double> rewards) {
  const RowsView rows = owned.rows.view();
  const Buffer<double> earned = read_finite(dataset, owned.first_entry, rows.entries(), Sign::any);
  for (Index i = 0; i < rows.rows(); ++i) {
    ExpectedReward expected;
    for (Index k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k)
      expected.add(rows.values[k], earned[k]);
    rewards[i] = static_cast<double>(rewards[i] + expected.mean());
    if (!std::isfinite(rewards[i])) {
      dataset.refuse(owned.first_entry + rows.offsets[i],
                     "the row's rewards add up to more than a double can hold");
    }
  }
}

// Collective.
std::optional<Buffer<double>> read_rewards(const Reader& file, const Partition& partition,
                                           const OwnedRows& owned) {
  std::optional<Buffer<double>> rewards;
  partition.communicator().agree([&] {
    if (!file.has(rewards_name)) return;
    rewards =
        read_finite(file.dataset(rewards_name), partition.first(), partition.owned(), Sign::any);
  });
  partition.communicator().agree([&] {
    if (!file.has(transition_rewards_name)) return;
    if (!rewards) rewards.emplace(partition.owned(), 0.0);
    add_transition_rewards(file.dataset(transition_rewards_name), owned, *rewards);
  });
  return rewards;
}

// Collective.
StateIds read_ids(const Reader& file, const Partition& partition) {
  StateIds ids = StateIds::consecutive(partition.first());
  partition.communicator().agree([&] {
    if (!file.has(ids_name)) return;
    ids = file.dataset(ids_name).read_ids(partition.first(), partition.owned());
  });
  if (ids.kind() == StateIds::Kind::consecutive) return ids;

  // Of two states with the same id, the lookup finds the first.
  Index repeated = partition.owned();
  hdf5::find_states(partition, ids, ids, partition.owned(), [&](Index first, auto states) {
    for (Index k = 0; k < std::ssize(states); ++k) {
      if (states[k] != partition.first() + first + k) repeated = std::min(repeated, first + k);
    }
  });
  partition.communicator().agree([&] {
    if (repeated == partition.owned()) return;
    file.dataset(ids_name).refuse(partition.first() + repeated,
                                  fmt::format("another state is also '{}'", ids.text(repeated)));
  });
  return ids;
}

}  // namespace

Model read_native_model(const Communicator& communicator, const std::string& path) {
  const Reader file(communicator, path);
  const Partition partition = share_rows(communicator, file, path);
  StateIds ids = read_ids(file, partition);
  OwnedRows owned = read_rows(file, partition, path);
  std::optional<Buffer<double>> rewards = read_rewards(file, partition, owned);
  return {Graph(partition, std::move(owned.rows)), std::move(ids), std::move(rewards)};
}

}  // namespace valuerank
