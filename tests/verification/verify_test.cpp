#include "valuerank/verification/verify.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/dense_truth.hpp"

namespace valuerank::test {
namespace {

constexpr Index states = 80;
constexpr double tolerance = 1e-8;

std::vector<double> perturbed(std::vector<double> values, double size) {
  const std::vector<double> noise = random_numbers(states, -size, size, 9);
  for (Index i = 0; i < states; ++i) values[i] += noise[i];
  return values;
}

TEST(Verify, JudgesValuesByTheirTrueError) {
  for (const SmallGraph& small : {random_graph(states, 5, 1), shuffled(cycle(states), 1)}) {
    const Graph graph = distribute(small);
    const std::vector<double> rewards = random_numbers(states, -1, 2, 1);
    for (const double discount : {0.0, 0.9, 0.9999}) {
      const std::vector<double> truth = true_values(small, rewards, discount);
      // At half the tolerance, the residual alone proves far too little.
      for (const double share : {0.0, 0.5, 2.0, 1e6}) {
        SCOPED_TRACE(fmt::format("discount {}, {} of the tolerance", discount, share));
        const auto values = perturbed(truth, share * tolerance * largest_magnitude(truth));
        const Verdict verdict =
            verify_values(graph, owned_part(rewards, graph.partition()), discount,
                          owned_part(values, graph.partition()), tolerance);
        EXPECT_EQ(verdict.within_tolerance, share < 1);
        EXPECT_GE(verdict.error_bound + 2e-16 * largest_magnitude(truth),
                  largest_difference(values, truth));
      }
    }
  }
}

TEST(Verify, JudgesPageRankByItsTrueError) {
  const SmallGraph small = random_graph(states, 4, 2);
  const Graph graph = distribute(small);
  const auto own = [&](const std::vector<double>& all) {
    return owned_part(all, graph.partition());
  };
  const std::vector<double> restart = random_numbers(states, 0, 5, 1);
  const std::vector<double> uniform(states, 1);
  for (const std::vector<double>& dangling : {restart, uniform, std::vector<double>()}) {
    const std::vector<double> truth = true_pagerank(small, 0.99, restart, dangling);
    const Surfer surfer{0.99, own(restart), dangling.empty(),
                        own(dangling.empty() ? uniform : dangling)};
    for (const double share : {0.0, 0.5, 2.0}) {
      const auto ranks = perturbed(truth, 2 * share * tolerance / states);
      const Verdict verdict = verify_pagerank(graph, surfer, own(ranks), tolerance);
      EXPECT_EQ(verdict.within_tolerance, share < 1);
      EXPECT_GE(verdict.error_bound + 2e-16, l1_difference(ranks, truth));
    }
  }
}

TEST(Verify, DecidesOnALongCycleWherePlainKrylovMethodsStall) {
  constexpr Index length = 3000;
  constexpr double c = 1 - 1e-7;
  const Graph graph = distribute(cycle(length));
  const auto own = [&](const std::vector<double>& all) {
    return owned_part(all, graph.partition());
  };
  std::vector<double> at_start(length, 0);
  at_start[0] = 1;
  std::vector<double> values = random_numbers(length, -1e-6, 1e-6, 1);
  std::vector<double> ranks = random_numbers(length, -1e-12, 1e-12, 1);
  const double escape = -std::expm1(length * std::log(c));
  for (Index i = 0; i < length; ++i) {
    values[i] += std::pow(c, (length - i) % length) / escape;
    ranks[i] += (1 - c) * std::pow(c, i) / escape;
  }
  EXPECT_TRUE(verify_values(graph, own(at_start), c, own(values), tolerance).within_tolerance);
  EXPECT_TRUE(
      verify_pagerank(graph, {c, own(at_start), true, {}}, own(ranks), tolerance).within_tolerance);
}

TEST(Verify, RejectsValuesThatAreNotFinite) {
  const Graph graph = distribute(cycle(3));
  const std::vector<double> rewards(3, 1);
  for (const double bad : {INFINITY, NAN}) {
    const std::vector<double> values{2, bad, 2};
    EXPECT_FALSE(verify_values(graph, owned_part(rewards, graph.partition()), 0.5,
                               owned_part(values, graph.partition()), tolerance)
                     .within_tolerance);
  }
}

}  // namespace
}  // namespace valuerank::test
