#include "valuerank/model/rewards.hpp"

#include <algorithm>

namespace valuerank {
namespace {

// Collective.
bool varies_within(const Communicator& communicator, std::span<const Index> offsets,
                   std::span<const double> values) {
  bool varies = false;
  for (std::size_t group = 0; group + 1 < offsets.size() && !varies; ++group) {
    for (Index k = offsets[group]; k + 1 < offsets[group + 1]; ++k) {
      varies |= values[k] != values[k + 1];
    }
  }
  return communicator.any(varies);
}

}  // namespace

double reward_of_row(const Model& model, const Rewards& rewards, Index row) {
  const SparseRows& rows = model.rows;
  ExpectedReward expected;
  for (Index k = rows.offsets[row]; rewards.per_entry && k < rows.offsets[row + 1]; ++k) {
    expected.add(rows.values[k], (*rewards.per_entry)[k]);
  }
  return static_cast<double>((rewards.per_row ? (*rewards.per_row)[row] : 0) + expected.mean());
}

void add_to(const Model& model, Rewards& rewards, Rewards more) {
  if (rewards.name.empty()) rewards.name = more.name;
  if (!more.name.empty() && more.name != rewards.name) {
    throw SharedError(
        Fault::bad_input,
        fmt::format("the reward structures '{}' and '{}' do not add; give the files of one",
                    rewards.name, more.name));
  }
  const auto add = [](std::optional<Buffer<double>>& sums, std::optional<Buffer<double>>& terms) {
    if (!sums) return sums.swap(terms);
    for (std::size_t k = 0; terms && k < terms->size(); ++k) {
      (*sums)[k] += (*terms)[k];
      if (std::isfinite((*sums)[k])) continue;
      throw Error(Fault::bad_input, "the rewards add up to more than a double can hold");
    }
  };
  model.communicator().agree([&] {
    add(rewards.per_row, more.per_row);
    add(rewards.per_entry, more.per_entry);
  });
}

void fold_into_rows(const Model& model, Rewards& rewards) {
  model.communicator().agree([&] {
    if (!rewards.per_row) rewards.per_row.emplace(model.rows.rows(), 0.0);
    if (!rewards.per_entry) return;
    model.for_each_row([&](Index i, Index row) {
      double& reward = (*rewards.per_row)[row];
      reward = reward_of_row(model, rewards, row);
      if (std::isfinite(reward)) return;
      throw Error(Fault::bad_input,
                  fmt::format("the rewards of state {} add up to more than a double can hold",
                              model.ids.text(i)));
    });
    rewards.per_entry.reset();
  });
}

void fold_if_lossless(const Model& model, Rewards& rewards) {
  if (!has_both_parts(model, rewards) && !varies_within_rows(model, rewards)) {
    fold_into_rows(model, rewards);
  }
}

bool varies_within_rows(const Model& model, const Rewards& rewards) {
  return rewards.per_entry &&
         varies_within(model.communicator(), model.rows.offsets, *rewards.per_entry);
}

bool varies_within_states(const Model& model, const Rewards& rewards) {
  return model.choices && rewards.per_row &&
         varies_within(model.communicator(), model.choices->offsets, *rewards.per_row);
}

bool has_both_parts(const Model& model, const Rewards& rewards) {
  if (!rewards.per_row || !rewards.per_entry) return false;
  bool both = false;
  for (Index row = 0; row < model.rows.rows() && !both; ++row) {
    both = (*rewards.per_row)[row] != 0 && model.rows.view().length(row) > 0;
  }
  return model.communicator().any(both);
}

}  // namespace valuerank
