#include "valuerank/io/read_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/text/fields.hpp"
#include "io/text/value_table.hpp"
#include "valuerank/model/state_lookup.hpp"

namespace valuerank {
namespace {

// What a column of numbers is called, and what it may hold.
struct Column {
  std::string_view name;
  bool may_be_negative;
  bool may_be_infinite;
  bool may_stand_alone = true;  // Whether it can be the second of only two, which need no header.
};

struct Row {
  Index state;
  double value;
  Count line;
};

// No cell may hold NaN, so it can mark the states that have no row.
constexpr double unlisted = std::numeric_limits<double>::quiet_NaN();

std::string no_state(std::string_view id) { return "the model has no state " + quote(id); }

// Appends the rows of one block, with their ids in place of states, until one is faulty.
void parse_rows(Lines& lines, const ValueTable& table, const Column& column,
                std::vector<std::string>& ids, std::vector<Row>& rows) {
  Fields cells(table.separator);
  while (const auto line = lines.next()) {
    cells.split(*line);
    if (cells.empty()) continue;
    if (cells.size() > table.columns || cells.size() <= std::max(table.state, table.value)) {
      throw line->error(fmt::format("expected {} cells, but found {} in {}", table.columns,
                                    cells.size(), quote(line->text)));
    }
    const std::string_view cell = cells[table.value];
    const double value = number_field(*line, cell, table.decimal_mark, column.name);
    if (std::isinf(value) && !column.may_be_infinite) {
      throw line->error(fmt::format("the {} {} is infinite", column.name, quote(cell)));
    }
    if (value < 0 && !column.may_be_negative) {
      throw line->error(fmt::format("the {} {} is negative", column.name, quote(cell)));
    }
    ids.emplace_back(id_in_cell(cells[table.state]));
    rows.push_back({StateLookup::unknown, value, line->number});
  }
}

// Collective. The column's number for each owned state, or `unlisted`.
Buffer<double> read_column(const std::string& path, const Partition& partition, const StateIds& ids,
                           const Column& column, std::initializer_list<std::string_view> refused) {
  const Communicator& communicator = partition.communicator();
  const TextFile file(communicator, path);
  const ValueTable table = file.agreed(
      [&](const TextFile& same) { return find_value_table(same, column.name, refused); });
  if (table.columns == 2 && !column.may_stand_alone) {
    throw SharedError(Fault::bad_input,
                      fmt::format("{} needs the columns 'state,value,{}'", path, column.name));
  }
  const StateLookup lookup(partition, ids);
  Buffer<double> values(partition.owned(), unlisted);
  std::vector<std::string> texts;
  std::vector<Row> rows;

  file.for_each_block(table.first_line, [&](Lines& lines) {
    // Every step runs before any fault is raised, so that the one on the earliest line is named.
    std::optional<Error> fault;
    const auto note = [&](const Error& error) {
      if (!fault || error.position() < fault->position()) fault = error;
    };
    texts.clear();
    rows.clear();
    try {
      parse_rows(lines, table, column, texts, rows);
    } catch (const Error& error) {
      note(error);
    }

    const Buffer<Index> states = lookup.find(texts);
    const std::size_t known = std::ranges::find(states, StateLookup::unknown) - states.begin();
    if (known < rows.size()) note(error_at(path, rows[known].line, no_state(texts[known])));
    rows.resize(known);
    for (std::size_t k = 0; k < known; ++k) rows[k].state = states[k];

    const auto arrived =
        communicator.route<Row>(rows, [&](const Row& row) { return partition.owner(row.state); });
    for (const Row& row : arrived.items) {
      const Index state = row.state - partition.first();
      if (!std::isnan(std::exchange(values[state], row.value))) {
        note(error_at(path, row.line,
                      fmt::format("state {} is listed twice", quote(ids.text(state)))));
        break;
      }
    }
    communicator.agree([&] {
      if (fault) throw Error(*fault);
    });
  });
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
