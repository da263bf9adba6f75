#include "valuerank/parallel/relay.hpp"

#include <gtest/gtest.h>

#include "valuerank/parallel/traffic.hpp"

namespace valuerank {
namespace {

// Its length varies, and some are empty.
std::vector<int> message_of(int round, int from, int to) {
  return std::vector<int>((round + from + 2 * to) % 4 * 3000, 100 * round + 10 * from + to);
}

void exchange_in_overlapping_rounds(Relay::Use use) {
  constexpr int count = 3;
  const Communicator world = Communicator::world();
  const int self = world.rank();
  std::vector<Relay::Message> planned;
  std::vector<std::vector<int>> sent;
  std::vector<std::vector<int>> received;
  std::vector<std::vector<int>> expected;
  for (int round = 0; round < count; ++round) {
    for (int r = 0; r < world.size(); ++r) {
      sent.push_back(message_of(round, self, r));
      expected.push_back(message_of(round, r, self));
      received.emplace_back(expected.back().size(), -1);
      planned.push_back({round, self, r, std::ssize(std::as_bytes(std::span(sent.back())))});
    }
  }
  const Relay relay(world, count, planned, use);
  std::vector<Round> rounds;
  rounds.reserve(count);
  for (int round = 0, k = 0; round < count; ++round) {
    rounds.emplace_back(relay, round, 2);
    for (int r = 0; r < world.size(); ++r, ++k) {
      rounds.back().receive(std::as_writable_bytes(std::span(received[k])), r);
      rounds.back().send(std::as_bytes(std::span(sent[k])), r);
    }
    rounds.back().dispatch();
  }
  for (Round& round : rounds) round.await();
  for (Round& round : rounds) round.finish();
  EXPECT_EQ(received, expected);
}

TEST(Relay, DeliversDirectly) { exchange_in_overlapping_rounds(Relay::Use::where_faster); }
TEST(Relay, DeliversByWayOfOtherRanks) { exchange_in_overlapping_rounds(Relay::Use::always); }

TEST(Traffic, CountsWhatLeavesARank) {
  const Communicator world = Communicator::world();
  std::vector<Count> five_each;
  for (int r = 0; r <= world.size(); ++r) five_each.push_back(Count{5} * r);
  const std::vector<double> items(five_each.back(), 1);
  const Traffic before = traffic_so_far();
  EXPECT_EQ(world.sum(world.exchange<double>(items, five_each).items.size()),
            items.size() * world.size());
  const Traffic used = traffic_so_far().since(before);
  const int others = world.size() - 1;
  EXPECT_EQ(used.messages, others);
  EXPECT_EQ(used.bytes, 5 * 8 * others);
  EXPECT_EQ(used.collectives, others > 0 ? 2 : 0);
}

}  // namespace
}  // namespace valuerank
