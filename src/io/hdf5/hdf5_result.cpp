#include "io/hdf5/hdf5_result.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/hdf5/find_states.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/writer.hpp"

namespace valuerank::hdf5 {
namespace {

// The rows of a result whose places in the file are the numbers of this rank's states.
struct Rows {
  StateIds ids;
  Buffer<double> values;
};

bool is_nan(double value) { return std::isnan(value); }

// Collective.
Rows read_rows(const Reader& file, const Partition& partition, const std::string& column) {
  static constexpr std::string_view reason = "one for each of the model's states";
  Rows rows{StateIds::names(), {}};
  file.read_whole("/state", [&](const Dataset& states) {
    states.require_size(partition.states(), reason);
    rows.ids = states.read_ids(partition.first(), partition.owned());
  });
  file.read_whole("/" + column, [&](const Dataset& values) {
    values.require_size(partition.states(), reason);
    rows.values = values.read<double>(partition.first(), partition.owned());
    if (const auto nan = std::ranges::find_if(rows.values, is_nan); nan != rows.values.end()) {
      values.refuse(partition.first() + (nan - rows.values.begin()), "the value is NaN");
    }
  });
  return rows;
}

bool same_ids(const StateIds& a, const StateIds& b, Index count) {
  if (a.named() != b.named()) return false;
  for (Index i = 0; i < count; ++i) {
    if (a.named() ? a.name(i) != b.name(i) : a.number(i) != b.number(i)) return false;
  }
  return true;
}

// Collective. Sends each row's value to the owner of its state.
Buffer<double> match_by_id(const Reader& file, const Rows& rows, const Partition& partition,
                           const StateIds& ids) {
  struct Match {
    Index state;
    double value;
  };
  const Communicator& communicator = partition.communicator();
  Buffer<double> values;
  communicator.agree(
      [&] { values.assign(partition.owned(), std::numeric_limits<double>::quiet_NaN()); });
  Index first_unknown = partition.owned();
  find_states(partition, ids, rows.ids, partition.owned(), [&](Index first, auto states) {
    std::vector<Match> matches;
    for (Index k = 0; k < std::ssize(states); ++k) {
      if (states[k] == StateLookup::unknown) {
        first_unknown = std::min(first_unknown, first + k);
      } else {
        matches.push_back({states[k], rows.values[first + k]});
      }
    }
    const auto owner = [&](const Match& match) { return partition.owner(match.state); };
    const ByRank<Match> arrived = communicator.route<Match>(matches, owner);
    for (const Match& match : arrived.items) values[match.state - partition.first()] = match.value;
  });

  communicator.agree([&] {
    if (first_unknown == partition.owned()) return;
    file.dataset("/state").refuse(
        partition.first() + first_unknown,
        fmt::format("the model has no state '{}'", rows.ids.text(first_unknown)));
  });
  // There are as many rows as states, so a state is missing exactly where another is repeated.
  communicator.agree([&] {
    const auto missing = static_cast<Index>(std::ranges::find_if(values, is_nan) - values.begin());
    if (missing == partition.owned()) return;
    file.dataset("/state").refuse(
        fmt::format("state '{}' is missing, and another is listed twice", ids.text(missing)));
  });
  return values;
}

}  // namespace

void write_result(const std::string& path, const Partition& partition, const StateIds& ids,
                  std::span<const Column> columns, const std::function<Attributes()>& attributes) {
  Writer file(partition.communicator(), path);
  file.write_ids("state", ids, partition.owned());
  for (const Column& column : columns) {
    const auto write = [&]<class Values>(Values values) {
      if constexpr (std::is_pointer_v<Values>) {
        file.write_ids(column.name, *values, partition.owned());
      } else {
        file.write(column.name, values);
      }
    };
    std::visit(write, column.values);
  }
  file.commit(attributes());
}

Buffer<double> read_values(const std::string& path, const Partition& partition, const StateIds& ids,
                           const std::string& column) {
  const Communicator& communicator = partition.communicator();
  const Reader file(communicator, path);
  Rows rows = read_rows(file, partition, column);
  const bool reordered = communicator.any(!same_ids(rows.ids, ids, partition.owned()));
  return reordered ? match_by_id(file, rows, partition, ids) : std::move(rows.values);
}

}  // namespace valuerank::hdf5
