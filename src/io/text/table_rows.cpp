#include "io/text/table_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "io/text/fields.hpp"
#include "valuerank/model/state_lookup.hpp"

namespace valuerank {
namespace {

// One rank's block of lines. Every step runs before any fault is raised, so that the one on the
// earliest line is named.
class Block {
 public:
  Block(const TextFile& file, const ValueTable& table, const RowReader& reader)
      : file_(file), table_(table), reader_(reader), ids_per_row_(table.next_state ? 2 : 1) {}

  // Collective.
  Count read(Lines& lines, const Partition& partition) {
    ids_.clear();
    rows_.clear();
    try {
      parse(lines);
    } catch (const Error& error) {
      note(error);
    }
    find_states();
    const Count listed = std::ssize(rows_);
    if (reader_.mirrored) add_mirrors();
    deliver(partition);
    file_.communicator().agree([&] {
      if (fault_) throw Error(*fault_);
    });
    return listed;
  }

 private:
  void note(const Error& error) {
    if (!fault_ || error.position() < fault_->position()) fault_ = error;
  }

  void parse(Lines& lines) {
    const NumberColumn& column = reader_.column;
    const std::size_t last = std::max({table_.state, table_.next_state.value_or(0), table_.value});
    Fields cells(table_.separator);
    while (const auto line = table_.has_comments ? lines.next_content() : lines.next()) {
      cells.split(*line);
      if (cells.empty()) continue;
      if (cells.size() > table_.columns || cells.size() <= last) {
        throw line->error(fmt::format("expected {} cells, but found {} in {}", table_.columns,
                                      cells.size(), quote(line->text)));
      }
      const std::string_view cell = cells[table_.value];
      const double value = number_field(*line, cell, table_.decimal_mark, column.name);
      if (std::isinf(value) && !column.may_be_infinite) {
        throw line->error(fmt::format("the {} {} is infinite", column.name, quote(cell)));
      }
      if (value < 0 && !column.may_be_negative) {
        throw line->error(fmt::format("the {} {} is negative", column.name, quote(cell)));
      }
      ids_.emplace_back(id_in_cell(cells[table_.state]));
      if (table_.next_state) ids_.emplace_back(id_in_cell(cells[*table_.next_state]));
      rows_.push_back({StateLookup::unknown, StateLookup::unknown, value, line->number, false});
    }
  }

  void find_states() {
    const Buffer<Index> states = reader_.find_states(ids_);
    const std::size_t unknown = std::ranges::find(states, StateLookup::unknown) - states.begin();
    const std::size_t known = unknown / ids_per_row_;
    if (known < rows_.size()) {
      note(error_at(file_.path(), rows_[known].line, no_state(ids_[unknown])));
    }
    rows_.resize(known);
    for (std::size_t k = 0; k < known; ++k) {
      rows_[k].state = states[k * ids_per_row_];
      rows_[k].next_state = states[(k + 1) * ids_per_row_ - 1];
    }
  }

  void add_mirrors() {
    const std::size_t listed = rows_.size();
    for (std::size_t k = 0; k < listed; ++k) {
      const TableRow row = rows_[k];
      rows_.push_back({row.next_state, row.state, row.value, row.line, true});
    }
  }

  // A row's owner finds what is wrong with it, but only the rank that read it knows both its ids.
  void deliver(const Partition& partition) {
    constexpr Count none = std::numeric_limits<Count>::max();
    const Communicator& communicator = file_.communicator();
    const auto arrived = communicator.route<TableRow>(
        rows_, [&](const TableRow& row) { return partition.owner(row.state); });
    Count refused = none;
    std::string complaint;
    for (const TableRow& row : arrived.items) {
      if (const std::string_view wrong = reader_.take(row); !wrong.empty()) {
        complaint = wrong;
        refused = row.line;
        break;
      }
    }
    const Count line = communicator.min(refused);
    if (line == none) return;
    communicator.broadcast(complaint, communicator.max(refused == line ? communicator.rank() : 0));
    const std::size_t k = std::ranges::find(rows_, line, &TableRow::line) - rows_.begin();
    if (k == rows_.size()) return;
    const std::string subject = table_.next_state
                                    ? fmt::format("the transition from {} to {}",
                                                  quote(ids_[2 * k]), quote(ids_[2 * k + 1]))
                                    : "state " + quote(ids_[k]);
    note(error_at(file_.path(), line, subject + ' ' + complaint));
  }

  const TextFile& file_;
  const ValueTable& table_;
  const RowReader& reader_;
  std::size_t ids_per_row_;
  std::vector<std::string> ids_;
  std::vector<TableRow> rows_;
  std::optional<Error> fault_;
};

}  // namespace

Count read_rows(const TextFile& file, const ValueTable& table, const Partition& partition,
                const RowReader& reader) {
  Block block(file, table, reader);
  Count listed = 0;
  file.for_each_block(table.first_line,
                      [&](Lines& lines) { listed += block.read(lines, partition); });
  return file.communicator().sum(listed);
}

std::string no_state(std::string_view id) { return "the model has no state " + quote(id); }

}  // namespace valuerank
