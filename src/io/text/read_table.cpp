#include "valuerank/io/read_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/text/fields.hpp"
#include "io/text/table_rows.hpp"
#include "valuerank/model/state_lookup.hpp"

namespace valuerank {
namespace {

// No cell may hold NaN, so it can mark the states that have no row.
constexpr double unlisted = std::numeric_limits<double>::quiet_NaN();

// Collective. The column's number for each owned state, or `unlisted`.
Buffer<double> read_column(const std::string& path, const Partition& partition, const StateIds& ids,
                           const NumberColumn& column,
                           std::initializer_list<std::string_view> refused) {
  const TextFile file(partition.communicator(), path);
  const ValueTable table = file.agreed([&](const TextFile& same) {
    return find_value_table(same, {column.name, false, refused});
  });
  if (table.columns == 2 && !column.may_stand_alone) {
    throw SharedError(Fault::bad_input,
                      fmt::format("{} needs the columns 'state,value,{}'", path, column.name));
  }
  const StateLookup lookup(partition, ids);
  Buffer<double> values(partition.owned(), unlisted);
  const auto find = [&](std::span<const std::string> texts) { return lookup.find(texts); };
  const auto take = [&](const TableRow& row) -> std::string_view {
    const double earlier = std::exchange(values[row.state - partition.first()], row.value);
    return std::isnan(earlier) ? "" : "is listed twice";
  };
  read_rows(file, table, partition, {column, find, take});
  return values;
}

Buffer<double> zero_where_unlisted(Buffer<double> values) {
  for (double& value : values) value = std::isnan(value) ? 0 : value;
  return values;
}

}  // namespace

Buffer<double> read_rewards(const std::string& path, const Partition& partition,
                            const StateIds& ids) {
  return zero_where_unlisted(
      read_column(path, partition, ids, {"reward", true, false}, {"action", "nextstate"}));
}

Buffer<double> read_restart(const std::string& path, const Partition& partition,
                            const StateIds& ids) {
  Buffer<double> weights =
      zero_where_unlisted(read_column(path, partition, ids, {"weight", false, false}, {}));
  if (!partition.communicator().any(std::ranges::any_of(weights, [](double w) { return w > 0; }))) {
    throw SharedError(Fault::bad_input, path + ": no node has a restart weight above 0");
  }
  return weights;
}

Buffer<double> read_value_column(const std::string& path, const Partition& partition,
                                 const StateIds& ids, const std::string& column) {
  Buffer<double> values =
      read_column(path, partition, ids, {column, true, true, column == "value"}, {});
  partition.communicator().agree([&] {
    for (Index i = 0; i < partition.owned(); ++i) {
      if (!std::isnan(values[i])) continue;
      throw Error(Fault::bad_input,
                  fmt::format("{}: state {} has no value", path, quote(ids.text(i))));
    }
  });
  return values;
}

Buffer<double> indicator_of_set(std::string_view set, const Partition& partition,
                                const StateIds& ids) {
  Fields cells(',');
  if (!cells.try_split(set) || cells.empty()) {
    throw SharedError(Fault::bad_input,
                      fmt::format("{} is not a comma-separated list of states", quote(set)));
  }
  const std::vector<std::string> texts(cells.all().begin(), cells.all().end());
  const Buffer<Index> states = StateLookup(partition, ids).find(texts);
  Buffer<double> indicator(partition.owned(), 0);
  for (std::size_t k = 0; k < texts.size(); ++k) {
    if (states[k] == StateLookup::unknown) throw SharedError(Fault::bad_input, no_state(texts[k]));
    if (partition.owns(states[k])) indicator[states[k] - partition.first()] = 1;
  }
  return indicator;
}

}  // namespace valuerank
