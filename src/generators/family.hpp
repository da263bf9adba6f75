#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "valuerank/base/random.hpp"
#include "valuerank/model/memory_estimate.hpp"

namespace valuerank::generators {

struct Parameter {
  enum class Kind { whole, real };
  std::string_view name;
  Kind kind;
  double preset;
  double least;
  double most;
  std::string_view meaning;
};

/// The value of each of a family's parameters, `n` and `seed` among them, all within range.
using Settings = std::map<std::string_view, double>;

struct StickyGraph;

struct Family {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;  ///< Those besides `n` and `seed`.
  /// Repeats, which will be merged, count among the transitions.
  ModelSize (*size)(const Settings&);
  /// Collective.
  Model (*build)(const Communicator&, const Settings&);
  /// Collective. The same model with its stickiness open to choice, where it has one.
  StickyGraph (*build_sticky)(const Communicator&, const Settings&) = nullptr;
};

Family sticky_er_family();
Family sticky_pa_family();
Family sticky_grid_family();
Family garnet_family();
Family rmat_family();
Family tandem_family();
Family maze_family();
Family inventory_family();

/// Independent streams of random numbers. Renumbering them changes every model.
enum class Purpose { reward, stickiness, edges, redraw, degree, shuffle, walls };

/// The source of all of one model's random numbers.
class Seed {
 public:
  explicit Seed(const Settings& settings)
      : value_(static_cast<std::uint64_t>(settings.at("seed"))) {}

  [[nodiscard]] KeyedRandom random(Purpose purpose, std::uint64_t item) const {
    return {value_, static_cast<std::uint64_t>(purpose), item};
  }

 private:
  std::uint64_t value_;
};

/// Collective. Even shares of the states, or a usage error where the indices are too narrow.
Partition share_states(const Communicator& communicator, const ModelSize& size);

/// The side of the square with about `n` cells.
inline double side_of(const Settings& settings) { return std::round(std::sqrt(settings.at("n"))); }

/// Collective. Shares of the states with about equal sums of `degrees`, which move to their owners.
Partition balance_by_degree(const Partition& partition, Buffer<Index>& degrees);

/// Collective. Where each row starts, and where the last ends.
Buffer<Index> row_offsets(const Communicator& communicator, std::span<const Index> degrees);

/// Collective. `value_of(state)` for each owned state.
template <class ValueOf>
Buffer<double> per_state(const Partition& partition, ValueOf value_of) {
  Buffer<double> values;
  partition.communicator().agree([&] {
    values.resize(partition.owned());
    for (Index i = 0; i < partition.owned(); ++i) values[i] = value_of(partition.first() + i);
  });
  return values;
}

/// Collective. The rows that `fill_row(state, rows)` adds, at most `most_entries` on this rank.
template <class FillRow>
SparseRows make_rows(const Partition& partition, Count most_entries, FillRow fill_row) {
  SparseRows rows;
  partition.communicator().agree([&] {
    rows.reserve(partition.owned(), most_entries);
    for (Index state = partition.first(); state < partition.end(); ++state) {
      fill_row(state, rows);
      rows.end_row();
    }
  });
  return rows;
}

/// Collective. Independent and uniform in [0, 1).
Buffer<double> uniform_rewards(const Partition& partition, Seed seed);

/// Collective. The model whose states count from 0.
Model make_model(const Partition& partition, SparseRows rows, Buffer<double> rewards);

/// Collective. The model with the same number of actions in every state, which is a chain if that
/// is 1. `fill_row(state, action, rows)` adds at most `most_entries`, and returns the reward.
template <class FillRow>
Model make_mdp(const Partition& partition, Index actions, Index most_entries, FillRow fill_row) {
  Choices choices;
  SparseRows rows;
  Buffer<double> rewards;
  partition.communicator().agree([&] {
    choices = Choices::uniform(partition.owned(), actions);
    const Index row_count = choices.offsets.back();
    rows.reserve(row_count, Count{row_count} * most_entries);
    rewards.reserve(row_count);
    for (Index state = partition.first(); state < partition.end(); ++state) {
      for (Index action = 0; action < actions; ++action) {
        rewards.push_back(fill_row(state, action, rows));
        rows.end_row();
      }
    }
  });
  Model model = make_model(partition, std::move(rows), std::move(rewards));
  if (actions > 1) model.choices = std::move(choices);
  return model;
}

}  // namespace valuerank::generators
