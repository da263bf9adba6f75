#include "valuerank/model/fingerprint.hpp"

#include <gtest/gtest.h>

#include <set>

#include "valuerank/model/model.hpp"

namespace valuerank {
namespace {

// Three states that each lead to the next two.
Model ring(const Communicator& communicator) {
  const Partition partition = Partition::even(communicator, 3);
  Model model{partition, StateIds::consecutive(partition.first()), {}};
  model.rewards.push_back({.per_row = Buffer<double>()});
  for (Index state = partition.first(); state < partition.end(); ++state) {
    for (Index target = 0; target < 3; ++target) {
      if (target != state) model.rows.add(target, target == (state + 1) % 3 ? 0.25 : 0.75);
    }
    model.rows.end_row();
    model.rewards[0].per_row->push_back(static_cast<double>(state));
  }
  return model;
}

std::string fingerprint_of(const Model& model) {
  Fingerprint fingerprint(model.communicator());
  fingerprint.add(model);
  return fingerprint.text();
}

TEST(Fingerprint, IsTheSameOnAnyRanksAndForAnyFormOfTheRewards) {
  Model model = ring(Communicator::world());
  const std::string alone = fingerprint_of(ring(Communicator::self()));
  EXPECT_EQ(fingerprint_of(model), alone);
  Buffer<double> per_entry;
  for (const double reward : model.rewards[0].per_row.value()) {
    per_entry.insert(per_entry.end(), 2, reward);
  }
  model.rewards[0] = {.name = "other", .per_entry = per_entry};
  EXPECT_EQ(fingerprint_of(model), alone);
}

TEST(Fingerprint, ChangesWithEveryPart) {
  const std::vector<std::function<void(Model&)>> changes{
      [](Model& /*model*/) {},
      [](Model& model) { model.rows.columns[0] = 0; },
      [](Model& model) { std::swap(model.rows.values[0], model.rows.values[1]); },
      [](Model& model) { model.rows.values[5] += 0x1p-53; },
      [](Model& model) { model.rows.offsets[1] = 1; },
      [](Model& model) { model.rewards[0].per_row->back() *= -1; },
      [](Model& model) { model.rewards.clear(); }};
  std::set<std::string> seen;
  for (const auto& change : changes) {
    Model model = ring(Communicator::self());
    change(model);
    seen.insert(fingerprint_of(model));
  }
  EXPECT_EQ(seen.size(), changes.size());
}

// Files hold checksums. This one was worked out apart, with Python's integers.
TEST(Checksum, NeverChanges) {
  Checksum checksum;
  checksum.move_to(Count{1} << 40);
  checksum.add(std::int32_t{-3});
  checksum.add(0.1);
  checksum.add("ab");
  EXPECT_EQ(checksum.own(), 0x43f6cc70e2c7ba20U);
}

}  // namespace
}  // namespace valuerank
