#include "valuerank/parallel/communicator.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "valuerank/parallel/partition.hpp"

namespace valuerank {
namespace {

TEST(Communicator, EveryRankThrowsTheEarliestError) {
  const auto world = Communicator::world();
  try {
    world.agree([&] {
      const int line = 100 - world.rank();
      if (world.rank() > 0 || world.size() == 1) {
        throw Error(Fault::bad_input, std::to_string(line), line);
      }
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const SharedError& error) {
    EXPECT_EQ(error.fault(), Fault::bad_input);
    EXPECT_EQ(error.what(), std::to_string(101 - world.size()));
  }
}

TEST(Communicator, RoutesItemsInOrder) {
  const auto world = Communicator::world();
  std::vector<int> items(3 * static_cast<std::size_t>(world.size()));
  std::iota(items.begin(), items.end(), 0);
  const auto received = world.route<int>(items, [&](int item) { return item % world.size(); });
  const int own = world.rank();
  for (int r = 0; r < world.size(); ++r) {
    EXPECT_THAT(std::vector(received.of(r).begin(), received.of(r).end()),
                testing::ElementsAre(own, own + world.size(), own + 2 * world.size()));
  }
}

TEST(Partition, MovesValuesToTheirNewOwners) {
  const auto world = Communicator::world();
  const Partition last_has_all =
      Partition::from_owned(world, world.rank() == world.size() - 1 ? 7 : 0);
  EXPECT_EQ(last_has_all.owner(0), world.size() - 1);
  Buffer<Index> states(last_has_all.owned());
  std::iota(states.begin(), states.end(), 0);

  const Partition even = Partition::even(world, 7);
  Buffer<Index> expected(even.owned());
  std::iota(expected.begin(), expected.end(), even.first());
  EXPECT_EQ(last_has_all.move_to(even, states), expected);
}

}  // namespace
}  // namespace valuerank
