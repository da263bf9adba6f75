#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "support/small_graphs.hpp"
#include "valuerank/verification/verify.hpp"

namespace valuerank::test {
namespace {

using Values = std::vector<double>;

constexpr double tolerance = 1e-8;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class ValueOf>
Values values_of(Index states, ValueOf value_of) {
  Values values(states);
  for (Index i = 0; i < states; ++i) values[i] = value_of(i);
  return values;
}

Values moved(Values values, Index state, double by) {
  values[state] += by;
  return values;
}

// Runs the checks on values for all states.
class Checks {
 public:
  explicit Checks(const SmallGraph& small) : graph_(distribute(small)) {}

  bool until(const Values& rewards, const Values& target, double discount, const Values& values) {
    return passes(
        verify_until(graph_, own(rewards), own(target), discount, own(values), tolerance));
  }
  bool reach(const Values& target, const Values& chances) {
    return passes(verify_reach(graph_, own(target), own(chances), tolerance));
  }
  bool total(const Values& rewards, const Values& values) {
    return passes(verify_total(graph_, own(rewards), own(values), tolerance));
  }
  bool average(const Values& rewards, const Values& gain, const Values& bias) {
    return passes(verify_average(graph_, own(rewards), own(gain), own(bias), tolerance));
  }
  bool stationary(const Values& shares, const Values& classes) {
    return passes(verify_stationary(graph_, own(shares), own(classes), tolerance));
  }
  [[nodiscard]] Values only(Index state) const { return moved(Values(graph_.states()), state, 1); }

  Verdict last{};

 private:
  [[nodiscard]] std::span<const double> own(const Values& all) const {
    return owned_part(all, graph_.partition());
  }
  bool passes(const Verdict& verdict) {
    last = verdict;
    return verdict.within_tolerance;
  }

  Graph graph_;
};

// A walk on 0, ..., top, with absorbing ends.
SmallGraph ruin(Index top, double down, double up, double stay = 0) {
  SmallGraph walk{top + 1, {}};
  for (Index i = 1; i < top; ++i) {
    walk.edges.insert(walk.edges.end(), {{i, i - 1, down}, {i, i + 1, up}, {i, i, stay}});
  }
  return walk;
}

// From the middle, each side must be walked without a slip. It ends at 0 with probability 0.75.
SmallGraph haddad_monmege(Index side) {
  SmallGraph chain{2 * side + 1, {{side, side - 1, 3}, {side, side + 1, 1}}};
  for (Index i = 1; i < side; ++i) {
    chain.edges.insert(chain.edges.end(),
                       {{i, i - 1}, {i, side}, {side + i, side + i + 1}, {side + i, side}});
  }
  return chain;
}

TEST(VerifyUntil, JudgesFairGamblersRuinByItsTrueError) {
  constexpr Index top = 5000;
  Checks checks(ruin(top, 1, 1));
  const Values ends = moved(checks.only(0), top, 1);
  for (const double share : {0.0, 0.9, 1.1}) {
    const Values steps =
        values_of(top + 1, [&](double i) { return i * (top - i) * (1 + share * tolerance); });
    EXPECT_EQ(checks.until(Values(top + 1, 1), ends, 1, steps), share < 1) << share;
    EXPECT_NEAR(checks.last.error_bound / (tolerance * steps[top / 2]), share, 0.01);
  }
}

TEST(VerifyUntil, WantsInfinityExactlyWhereTheTargetMayBeMissed) {
  // The target, 2, leads on to the trap, 4.
  Checks checks({6, {{0, 1}, {1, 1}, {1, 2}, {2, 4}, {3, 2}, {3, 4, 1e-300}, {5, 3}}});
  const Values rewards(6, 1);
  const Values target = checks.only(2);
  EXPECT_TRUE(checks.until(rewards, target, 1, {3, 2, 0, infinity, infinity, infinity}));
  EXPECT_FALSE(checks.until(rewards, target, 1, {3, 2, 0, 1, infinity, 2}));
  EXPECT_FALSE(
      checks.until(rewards, target, 1, {infinity, infinity, 0, infinity, infinity, infinity}));
  EXPECT_FALSE(checks.until(rewards, target, 1, {4, 3, 1, infinity, infinity, infinity}));
  EXPECT_TRUE(checks.until(rewards, target, 0.5, {5.0 / 3, 4.0 / 3, 0, 1, 2, 1.5}));
  EXPECT_FALSE(checks.until(rewards, target, 0.5, Values(6, 2)));
}

TEST(VerifyUntil, IsNotTroubledByRareExits) {
  Checks checks({4, {{0, 0}, {0, 1, 1e-130}, {1, 2}, {2, 1}, {2, 3, 1e-130}}});
  const Values steps{3e130, 2e130, 2e130, 0};
  EXPECT_TRUE(checks.until(Values(4, 1), checks.only(3), 1, steps));
  EXPECT_FALSE(checks.until(Values(4, 1), checks.only(3), 1, {4e130, 3e130, 3e130, 0}));
}

TEST(VerifyReach, WantsCorrectDigitsInTinyProbabilities) {
  constexpr Index top = 1500;
  Checks checks(ruin(top, 2, 1, 1e13));
  const Values chances =
      values_of(top + 1, [](Index i) { return std::ldexp(1 - std::ldexp(1.0, -i), i - top); });
  const Values target = checks.only(top);
  EXPECT_TRUE(checks.reach(target, chances));
  EXPECT_TRUE(checks.reach(target, moved(chances, 800, chances[800] * 90 * tolerance)));
  EXPECT_FALSE(checks.reach(target, moved(chances, 800, chances[800] * 110 * tolerance)));
  EXPECT_FALSE(checks.reach(target, moved(chances, 800, -chances[800])));
  EXPECT_FALSE(checks.reach(target, moved(chances, top - 1, 2 * tolerance)));
  EXPECT_TRUE(checks.reach(target, moved(chances, 500, -chances[500])));
  EXPECT_FALSE(checks.reach(target, moved(chances, 0, 1e-200)));
}

TEST(VerifyReach, DecidesTheHaddadMonmegeChain) {
  for (const Index side : {20, 300}) {
    Checks checks(haddad_monmege(side));
    const auto chances = [&](double middle) {
      return values_of(2 * side + 1, [&](Index i) {
        if (i == side) return middle;
        return middle + std::ldexp(i < side ? 1 - middle : -middle, -std::min(i, 2 * side - i));
      });
    };
    EXPECT_TRUE(checks.reach(checks.only(0), chances(0.75))) << side;
    EXPECT_FALSE(checks.reach(checks.only(0), chances(0.75 + 2 * tolerance))) << side;
  }
}

// 0 and 1 alternate, 2 and 3 have the shares 1/4 and 3/4, 4 is absorbing, and 5 to 7 are transient.
const SmallGraph several_classes{
    8, {{0, 1}, {1, 0}, {2, 3}, {3, 2}, {3, 3, 2}, {5, 0}, {5, 4}, {6, 2}, {6, 4}, {7, 5}, {7, 6}}};

TEST(VerifyTotal, GoesByTheGainOfEachClosedClass) {
  Checks checks(several_classes);
  EXPECT_TRUE(checks.total({0, 0, 0, 0, 0, 1, 3, 1}, {0, 0, 0, 0, 0, 1, 3, 3}));
  EXPECT_FALSE(checks.total({0, 0, 0, 0, 0, 1, 3, 1}, {1, 1, 1, 1, 1, 2, 4, 4}));

  const Values level{1e-300, 0, 3, -1, 0, 0, 1, 0};
  const Values biased{infinity, infinity, 2.25, -0.75, 0, infinity, 2.125, infinity};
  EXPECT_TRUE(checks.total(level, biased));
  EXPECT_FALSE(checks.total(level, moved(moved(moved(biased, 2, 1e-7), 3, 1e-7), 6, 5e-8)));
  EXPECT_FALSE(checks.total(moved(level, 2, 1e-9), biased));

  const Values falling{0, 0, 3 - 1e-9, -1, 0, 0, 0, 0};
  const Values lost{0, 0, -infinity, -infinity, 0, 0, -infinity, -infinity};
  EXPECT_TRUE(checks.total(falling, lost));
  EXPECT_FALSE(checks.total(moved(falling, 2, 2e-9), lost));
  // State 7 now reaches both infinities, and so has no value.
  EXPECT_FALSE(checks.total(moved(falling, 0, 1), {infinity, infinity, -infinity, -infinity, 0,
                                                   infinity, -infinity, infinity}));
}

TEST(VerifyAverage, ChecksGainAndBias) {
  Checks checks(several_classes);
  const Values rewards{2, 0, 7, 3, -2, 0, 0, 0};
  const Values gain{1, 1, 4, 4, -2, -0.5, 1, 0.25};
  const Values bias{0.5, -0.5, 2.25, -0.75, 0, 0.75, 0.125, 0.1875};
  EXPECT_TRUE(checks.average(rewards, gain, bias));
  EXPECT_TRUE(checks.average(rewards, moved(gain, 2, 6 * tolerance), bias));
  EXPECT_FALSE(checks.average(rewards, moved(gain, 2, 8 * tolerance), bias));
  EXPECT_FALSE(checks.average(rewards, gain, moved(bias, 7, 8 * tolerance)));
  EXPECT_FALSE(checks.average(rewards, gain, moved(bias, 7, infinity)));
  // These two satisfy the bias's equation.
  EXPECT_FALSE(checks.average(rewards, moved(gain, 7, 1e-6), moved(bias, 7, -1e-6)));
  EXPECT_FALSE(checks.average(rewards, gain, values_of(8, [&](Index i) { return bias[i] + 1; })));
}

TEST(VerifyStationary, SeesMassInTheWrongCommunity) {
  constexpr Index size = 1500;
  SmallGraph pair{2 * size, {{0, size, 1e-7}, {size, 0, 1e-7}}};
  for (int seed = 0; seed < 5; ++seed) {
    const std::vector<Index> next = shuffled_ids(size, seed);
    for (Index i = 0; i < 2 * size; ++i)
      pair.edges.push_back({i, i / size * size + next[i % size]});
  }
  Checks checks(pair);
  for (const double share : {0.0, 0.9, 1.1, 1e6}) {
    const Values shares = values_of(2 * size, [&](Index i) {
      const double weight = (i % size == 0 ? 5 + 1e-7 : 5) / (10 * size + 2e-7);
      return weight * (1 + (i < size ? share : -share) * tolerance);
    });
    EXPECT_EQ(checks.stationary(shares, Values(shares.size(), 0)), share < 1) << share;
    EXPECT_NEAR(checks.last.error_bound / tolerance, share, 0.01);
    EXPECT_TRUE(checks.last.proved);
  }
}

TEST(VerifyStationary, AcceptsSharesThatUnderflow) {
  constexpr Index places = 3000;
  SmallGraph queue = ruin(places - 1, 2, 1);
  queue.edges.insert(queue.edges.end(), {{0, 0, 2}, {0, 1}, {places - 1, places - 2}});
  Checks checks(queue);
  const Values shares = values_of(places, [](Index i) { return std::ldexp(0.5, -i); });
  EXPECT_TRUE(checks.stationary(shares, Values(places, 0)));
  EXPECT_FALSE(checks.stationary(moved(shares, places - 1, 2 * tolerance), Values(places, 0)));
}

TEST(VerifyStationary, ChecksEveryClass) {
  Checks checks(several_classes);
  const Values shares{0.5, 0.5, 0.25, 0.75, 1, 1, 1, 1};
  const Values classes{0, 0, 1, 1, 2, 3, 4, 5};
  EXPECT_TRUE(checks.stationary(shares, classes));
  EXPECT_FALSE(checks.stationary(shares, moved(classes, 1, 1)));
  for (Index i = 0; i < 8; ++i) {
    EXPECT_FALSE(checks.stationary(moved(shares, i, -2 * tolerance), classes)) << i;
  }
}

TEST(VerifyStationary, EstimatesTheErrorOfAQuasiStationaryDistribution) {
  // With a drift, the largest of these errors suggests a λ too low to solve with.
  constexpr Index top = 2000;
  for (const double up : {1.0, 0.5}) {
    Checks checks(ruin(top, 1, up));
    const Values classes =
        values_of(top + 1, [](Index i) { return i == top ? 2 : std::min<Index>(i, 1); });
    Values shares = values_of(top + 1, [&](Index i) {
      return std::pow(up, i / 2.0) * std::sin(std::numbers::pi * (i % top) / top);
    });
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= sum;
    shares.front() = shares.back() = 1;
    for (const double share : {0.9, 4.0}) {
      const double by = share * tolerance / 2;
      EXPECT_EQ(checks.stationary(moved(moved(shares, 1, by), 9, -by), classes), share < 1);
      EXPECT_NEAR(checks.last.error_bound / tolerance, share, 0.02) << up;
      EXPECT_FALSE(checks.last.proved);
    }
  }
}

}  // namespace
}  // namespace valuerank::test
