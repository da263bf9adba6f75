#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"
#include "valuerank/base/random.hpp"

namespace valuerank {
namespace {

TEST(CheckedCast, RefusesWhatDoesNotFit) {
  EXPECT_EQ(checked_cast<std::int32_t>(Count{2147483647}, "a count"), 2147483647);
  EXPECT_THROW(checked_cast<std::int32_t>(Count{2147483648}, "a count"), Error);
}

TEST(Buffer, DiscardingLeavesTheOtherElements) {
  Buffer<int> numbers(3'000'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  discard(numbers, 1001, 2'000'001);
  truncate(numbers, 2'000'003);
  EXPECT_EQ(numbers[1000], 1000);
  EXPECT_EQ(numbers[2'000'001], 2'000'001);
  EXPECT_EQ(numbers.back(), 2'000'002);
}

TEST(KeyedRandom, DependsOnItsKeyAloneAndIsUniform) {
  EXPECT_EQ(KeyedRandom(1, 2, 3).bits(), KeyedRandom(1, 2, 3).bits());
  EXPECT_NE(KeyedRandom(1, 2, 3).bits(), KeyedRandom(1, 3, 3).bits());
  std::array<int, 10> counts{};
  KeyedRandom random(1, 0, 0);
  for (int k = 0; k < 100'000; ++k) ++counts.at(random.below(10));
  for (const int count : counts) EXPECT_NEAR(count, 10'000, 400);
}

}  // namespace
}  // namespace valuerank
