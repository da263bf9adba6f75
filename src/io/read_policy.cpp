#include <algorithm>
#include <numeric>

#include "io/hdf5/reader.hpp"
#include "io/model_actions.hpp"
#include "io/row_sums.hpp"
#include "io/text/table_rows.hpp"
#include "valuerank/io/read_table.hpp"

namespace valuerank {
namespace {

class PolicyRows {
 public:
  // Collective.
  explicit PolicyRows(const Model& model) : model_(model), actions_(model) {
    model.communicator().agree([&] {
      weights_.assign(model.rows.rows(), 0);
      listed_.assign(model.rows.rows(), false);
      first_lines_.assign(model.partition.owned(), unlisted);
    });
  }

  RowCourier::Take taker(bool stochastic) {
    return [this, stochastic](const TableRow& given) {
      const bool is_first = first_lines_[given.state] == unlisted;
      if (is_first) first_lines_[given.state] = given.line;
      const auto row = actions_.find(given.state, given.action);
      // A table of all states by all actions gives 0 to those that are not available.
      if (!row && given.value == 0) return Complaint::none;
      if (!row && given.action.empty() && actions_are_alike(model_, given.state)) {
        weights_[model_.first_row(given.state)] = given.value;
        return Complaint::none;
      }
      if (!row) return actions_.complaint_about(given.state, given.action);
      if (listed_[*row]) return Complaint::listed_twice;
      if (!is_first && !stochastic) return Complaint::state_listed_twice;
      listed_[*row] = true;
      weights_[*row] = given.value;
      return Complaint::none;
    };
  }

  // Collective.
  Policy finish(const std::string& path, const ReadOptions& options, bool may_be_incomplete) && {
    Problems& problems = *options.problems;
    for (Index i = 0; i < model_.partition.owned(); ++i) {
      const std::string cause = complete(i, options);
      if (cause.empty() || may_be_incomplete || problems.enough()) continue;
      const Count line = first_lines_[i];
      problems.note(
          {Fault::bad_input,
           fmt::format("{}{}: {}", path, line == unlisted ? "" : fmt::format(":{}", line), cause),
           model_.partition.first() + i});
    }
    problems.settle(model_.communicator());
    return {std::move(weights_)};
  }

 private:
  static constexpr Count unlisted = -1;

  // Gives state i its first action if it has none, and returns what was wrong.
  std::string complete(Index i, const ReadOptions& options) {
    const auto first = weights_.begin() + model_.first_row(i);
    const long double sum =
        std::accumulate(first, weights_.begin() + model_.first_row(i + 1), 0.0L);
    if (is_nearly_one(sum) || (sum > 0 && options.normalize)) return {};
    if (sum == 0) *first = 1;
    if (sum == 0 && actions_are_alike(model_, i)) return {};
    const std::string state = quote(model_.ids.text(i));
    if (sum == 0)
      return fmt::format("state {} has several actions, and the policy takes none", state);
    return fmt::format(
        "the probabilities of the actions of state {} sum to {:.10g}, not 1; add --normalize to "
        "scale them",
        state, static_cast<double>(sum));
  }

  const Model& model_;
  ModelActions actions_;
  Buffer<double> weights_;
  std::vector<bool> listed_;
  Buffer<Count> first_lines_;
};

// Collective. The ranks take turns at batches of its rows, as they do at a text's lines.
void read_result(const std::string& path, const Model& model, PolicyRows& rows,
                 Problems& problems) {
  constexpr Count batch = 1 << 16;
  const Communicator& communicator = model.communicator();
  const hdf5::Reader file(communicator, path);
  std::optional<hdf5::Dataset> states;
  std::optional<hdf5::Dataset> actions;
  communicator.agree([&] {
    states = file.dataset("/state");
    actions = file.dataset("/action");
    actions->require_size(states->size(), "one for each in /state");
  });
  const auto blame = [&](Count row, std::string_view cause) {
    return Error(Fault::bad_input, fmt::format("{}: element {}: {}", path, row, cause), row);
  };
  RowCourier courier(model.partition, model.ids, rows.taker(false), blame, problems);
  for (Count done = 0; done < states->size(); done += batch * communicator.size()) {
    const Count first = std::min(done + batch * communicator.rank(), states->size());
    const Count count = std::min(batch, states->size() - first);
    communicator.agree([&] {
      const StateIds state_ids = states->read_ids(first, count);
      const StateIds action_ids = actions->read_ids(first, count);
      for (Index k = 0; k < count; ++k) {
        courier.add(first + k, state_ids.text(k), action_ids.text(k), {}, 1);
      }
    });
    courier.deliver();
  }
  states->require_intact(communicator);
  actions->require_intact(communicator);
}

// Collective.
void read_table(const TextFile& file, const Model& model, PolicyRows& rows) {
  const Table table = file.agreed([](const TextFile& same) {
    return find_table(same,
                      {columns::probability, Need::required, Need::ignored, Need::optional, true});
  });
  RowCourier courier(model.partition, model.ids, rows.taker(table.value.has_value()), file);
  read_rows(file, table, {"probability", false, false}, courier);
}

}  // namespace

Policy read_policy(const std::string& path, const Model& model, const ReadOptions& options) {
  PolicyRows rows(model);
  const std::size_t known_problems = options.problems->found().size();
  if (hdf5::is_hdf5(model.communicator(), path)) {
    read_result(path, model, rows, *options.problems);
  } else {
    read_table(TextFile(model.communicator(), path, options.problems), model, rows);
  }
  return std::move(rows).finish(path, options, options.problems->found().size() > known_problems);
}

}  // namespace valuerank
