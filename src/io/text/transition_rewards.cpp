#include "valuerank/io/transition_rewards.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/expected_reward.hpp"
#include "io/text/matrix_market.hpp"
#include "io/text/table_rows.hpp"
#include "io/text/text_formats.hpp"
#include "valuerank/model/state_lookup.hpp"

namespace valuerank {
namespace {

constexpr NumberColumn reward_column{"reward", true, false};

// A reward for each of this rank's transitions, in the order of `Graph::for_each_entry`. Each row
// has one place more, for the self-loop of a state that has no entries.
class Earnings {
 public:
  // Collective.
  explicit Earnings(const Graph& graph) : graph_(graph), rows_(graph.rows()) {
    graph.communicator().agree([&] {
      earned_.assign(rows_.entries() + rows_.rows(), 0);
      listed_.assign(earned_.size(), false);
    });
  }

  std::string_view take(const TableRow& row) {
    const std::optional<Count> place = find(row.state, row.next_state);
    if (row.is_mirror) {
      if (place && !listed_[*place]) earned_[*place] = row.value;
      return {};
    }
    if (!place) return "is not in the model";
    if (listed_[*place]) return "is listed twice";
    listed_[*place] = true;
    earned_[*place] = row.value;
    return {};
  }

  [[nodiscard]] long double expected(Index row) const {
    Count place = start_of(row);
    if (rows_.length(row) == 0) return earned_[place];
    ExpectedReward reward;
    graph_.for_each_entry(
        row, [&](Index /*column*/, double weight) { reward.add(weight, earned_[place++]); });
    return reward.mean();
  }

 private:
  [[nodiscard]] Count start_of(Index row) const {
    return Count{rows_.local.offsets[row]} + rows_.remote.offsets[row] + row;
  }

  [[nodiscard]] std::optional<Count> find(Index state, Index next_state) const {
    const Index first = graph_.partition().first();
    const Index row = state - first;
    if (rows_.length(row) == 0 && next_state == state) return start_of(row);
    const std::span local = rows_.local.columns_of(row);
    const std::span remote = rows_.remote.columns_of(row);
    const auto state_of = [ghosts = graph_.ghosts()](Index ghost) { return ghosts[ghost]; };
    const auto own = std::ranges::lower_bound(local, next_state - first);
    const auto other = std::ranges::lower_bound(remote, next_state, {}, state_of);
    const bool found = (own != local.end() && *own == next_state - first) ||
                       (other != remote.end() && state_of(*other) == next_state);
    if (!found) return {};
    return start_of(row) + (own - local.begin()) + (other - remote.begin());
  }

  const Graph& graph_;
  SplitRows rows_;
  Buffer<double> earned_;
  std::vector<bool> listed_;
};

ValueTable oriented(ValueTable table, const ReadOptions& options) {
  if (options.transpose && !table.has_header) std::swap(table.state, table.next_state.value());
  return table;
}

// Read as a row, a size line such as "9 9 20" would give the last state's self-loop a reward.
void refuse_lost_banner(const TextFile& file, const ValueTable& table, Index states) {
  if (table.has_header || table.separator != blanks) return;
  Lines lines = file.head_lines();
  lines.skip_to(table.first_line);
  const Line line = lines.next().value();
  Fields cells(blanks);
  cells.split(line);
  if (to_count(cells[0]) == states && to_count(cells[1]) == states && to_count(cells[2])) {
    throw line.error(
        "this may be a row or a size line; add the header 'state next_state reward' or a "
        "%%MatrixMarket banner");
  }
}

// Collective.
void read_table(const TextFile& file, const Model& model, const ReadOptions& options,
                RowReader reader) {
  const ValueTable table = file.agreed([&](const TextFile& same) {
    const ValueTable found = find_value_table(same, {"reward", true, {"action"}});
    refuse_lost_banner(same, found, model.graph.states());
    return found;
  });
  const StateLookup lookup(model.graph.partition(), model.ids);
  reader.find_states = [&](std::span<const std::string> ids) { return lookup.find(ids); };
  read_rows(file, oriented(table, options), model.graph.partition(), reader);
}

// Collective.
void read_matrix(const TextFile& file, const Model& model, const ReadOptions& options,
                 RowReader reader) {
  const Index states = model.graph.states();
  const MatrixMarketHeader header = file.agreed([&](const TextFile& same) {
    const MatrixMarketHeader found = parse_matrix_market_header(same);
    const Line& line = found.size_line;
    if (found.array || found.pattern) throw line.error("rewards need the form 'coordinate real'");
    if (model.ids.named()) {
      throw line.error("the model's states have names, so give a table 'state,next_state,reward'");
    }
    if (found.states != states) {
      throw line.error(
          fmt::format("the matrix has {} rows, and the model {} states", found.states, states));
    }
    return found;
  });
  reader.mirrored = reader.mirrored || header.symmetric;
  reader.find_states = [&](std::span<const std::string> ids) {
    Buffer<Index> found(ids.size());
    std::ranges::transform(ids, found.begin(), [&](const std::string& id) {
      const Count number = to_count(id).value_or(0);
      return 1 <= number && number <= states ? static_cast<Index>(number - 1)
                                             : StateLookup::unknown;
    });
    return found;
  };
  const ValueTable table{.first_line = header.size_line.number + 1,
                         .separator = blanks,
                         .columns = 3,
                         .next_state = 1,
                         .value = 2,
                         .has_comments = true};
  const Count listed = read_rows(file, oriented(table, options), model.graph.partition(), reader);
  file.communicator().agree([&] { header.check_entries(listed); });
}

}  // namespace

void add_transition_rewards(const std::string& path, const Model& model, const ReadOptions& options,
                            std::span<double> rewards) {
  const TextFile file(model.graph.communicator(), path);
  Earnings earnings(model.graph);
  const auto take = [&](const TableRow& row) { return earnings.take(row); };
  const auto read = file.agreed(is_matrix_market) ? read_matrix : read_table;
  read(file, model, options, {reward_column, {}, take, options.undirected});
  file.communicator().agree([&] {
    for (Index i = 0; i < std::ssize(rewards); ++i) {
      rewards[i] = static_cast<double>(rewards[i] + earnings.expected(i));
      if (std::isfinite(rewards[i])) continue;
      throw Error(Fault::bad_input,
                  fmt::format("{}: the rewards of state {} add up to more than a double can hold",
                              path, quote(model.ids.text(i))));
    }
  });
}

}  // namespace valuerank
