#include "valuerank/sampling/monte_carlo.hpp"

#include <numeric>

#include "support/dense_truth.hpp"
#include "support/failure.hpp"

namespace valuerank::test {
namespace {

using Numbers = std::vector<double>;

// A whole estimate.
struct Intervals {
  explicit Intervals(const Estimate& estimate)
      : values(collect_values(estimate.solution.values)),
        lower(collect_values(estimate.lower)),
        upper(collect_values(estimate.upper)),
        outcome(estimate.solution.outcome) {}

  [[nodiscard]] bool cover(const Numbers& truth) const {
    for (std::size_t k = 0; k < truth.size(); ++k) {
      if (!(lower.at(k) <= truth[k] && truth[k] <= upper.at(k))) return false;
    }
    return true;
  }

  Numbers values, lower, upper;
  Outcome outcome;
};

Buffer<Index> all_of(const Chain& chain) {
  Buffer<Index> states(chain.transitions().partition().owned());
  std::iota(states.begin(), states.end(), 0);
  return states;
}

// The whole graph on each rank by itself.
Chain alone(const SmallGraph& graph) {
  SparseRows rows;
  for (Index i = 0; i < graph.states; ++i) {
    for (const Edge& edge : graph.edges) {
      if (edge.from == i) rows.add(edge.to, edge.weight);
    }
    rows.end_row();
  }
  return Chain(Graph(Partition::even(Communicator::self(), graph.states), std::move(rows)));
}

SolverOptions within(double tolerance) {
  SolverOptions options;
  options.tolerance = tolerance;
  return options;
}

Estimate values_of(const Chain& chain, const Numbers& rewards, double discount,
                   const Sampling& sampling, const SolverOptions& options) {
  return estimate_values(chain, owned_part(rewards, chain.transitions().partition()), discount,
                         all_of(chain), sampling, options);
}

Estimate ranks_of(const Chain& walk, Dangling rule, const Numbers& restart,
                  const Sampling& sampling, const SolverOptions& options) {
  PageRankProblem problem{0.7, rule, {}};
  if (!restart.empty()) {
    const auto owned = owned_part(restart, walk.transitions().partition());
    problem.restart.emplace(owned.begin(), owned.end());
  }
  return estimate_pagerank(walk, problem, all_of(walk), sampling, options);
}

TEST(MonteCarlo, ValuesMeetTheTolerance) {
  const SmallGraph graph = random_graph(9, 5, 3);
  const Chain chain(distribute(graph));
  const Numbers rewards = random_numbers(9, -1, 2, 1);
  for (const double discount : {0.0, 0.5, 0.9}) {
    const Numbers truth = true_values(graph, rewards, discount);
    const Intervals found(values_of(chain, rewards, discount, {}, within(0.02)));
    EXPECT_TRUE(found.outcome.converged);
    EXPECT_TRUE(found.cover(truth));
    EXPECT_LE(largest_difference(found.values, truth), found.outcome.error_bound);
    EXPECT_LE(found.outcome.error_bound, 0.02 * largest_magnitude(truth));
  }
}

TEST(MonteCarlo, PageRankFollowsEachDanglingRule) {
  const SmallGraph graph{5, {{0, 1, 3}, {0, 4}, {1, 2}, {1, 1}, {3, 0}, {3, 2, 2}}};
  const Chain walk(distribute(graph));
  const Numbers uniform(5, 1);
  for (const Numbers& given : {Numbers(), Numbers{2, 0, 0, 5, 0}}) {
    const Numbers& restart = given.empty() ? uniform : given;
    for (const auto& [name, rule] : dangling_names) {
      SCOPED_TRACE(name);
      Numbers jump = rule == Dangling::restart ? restart : uniform;
      if (rule == Dangling::stay) jump.clear();
      const Numbers truth = true_pagerank(graph, 0.7, restart, jump);
      const Intervals found(ranks_of(walk, rule, given, {}, within(0.04)));
      EXPECT_TRUE(found.outcome.converged);
      EXPECT_TRUE(found.cover(truth));
      EXPECT_LE(l1_difference(found.values, truth), found.outcome.error_bound);
      EXPECT_LE(found.outcome.error_bound, 0.04);
    }
  }
}

TEST(MonteCarlo, IntervalsHoldAsOftenAsPromised) {
  const SmallGraph graph = random_graph(4, 3, 2);
  const Chain chain(distribute(graph));
  const Numbers rewards = random_numbers(4, 0, 1, 5);
  const Numbers truth = true_values(graph, rewards, 0.6);
  int misses = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    misses += static_cast<int>(
        !Intervals(values_of(chain, rewards, 0.6, {0.9, seed, {}}, within(0.05))).cover(truth));
  }
  EXPECT_LE(misses, 4);
}

TEST(MonteCarlo, AnEventNeverSeenIsNotRuledOut) {
  const SmallGraph graph{3, {{0, 1, 1e-7}, {0, 2, 1}}};
  const Numbers rewards{0, 1, 0};
  const Intervals found(
      values_of(Chain(distribute(graph)), rewards, 0.9, {0.99, 1, 100}, within(1e-3)));
  EXPECT_EQ(found.values[0], 0);
  EXPECT_TRUE(found.cover(true_values(graph, rewards, 0.9)));
  EXPECT_FALSE(found.outcome.converged);
}

TEST(MonteCarlo, AnyNumberOfRanksGivesTheSameDigits) {
  const SmallGraph graph = random_graph(40, 12, 7);
  const Numbers weights = random_numbers(40, 0, 1, 2);
  const Chain shared(distribute(graph));
  const Chain whole = alone(graph);
  const auto expect_same = [](const Estimate& part, const Estimate& all) {
    EXPECT_EQ(Intervals(part).values,
              Numbers(all.solution.values.begin(), all.solution.values.end()));
    EXPECT_EQ(Intervals(part).upper, Numbers(all.upper.begin(), all.upper.end()));
    EXPECT_EQ(part.solution.outcome.work, all.solution.outcome.work);
  };
  // More walks than can be under way at once.
  expect_same(values_of(shared, weights, 0.5, {0.99, 5, 1000}, {}),
              values_of(whole, weights, 0.5, {0.99, 5, 1000}, {}));
  expect_same(ranks_of(shared, Dangling::restart, weights, {0.99, 5, 40000}, {}),
              ranks_of(whole, Dangling::restart, weights, {0.99, 5, 40000}, {}));
}

TEST(MonteCarlo, LimitsLeaveHonestIntervals) {
  const SmallGraph graph = cycle(3);
  const Chain chain(distribute(graph));
  const Numbers rewards{1, -2, 0};
  for (const double work : {0.0, 60.0, 2000.0}) {
    SolverOptions options;
    options.max_work = work;
    const Intervals found(values_of(chain, rewards, 0.8, {}, options));
    EXPECT_FALSE(found.outcome.converged);
    EXPECT_LE(found.outcome.work, work);
    EXPECT_TRUE(found.cover(true_values(graph, rewards, 0.8)));
  }
  expect_failure(Fault::usage, "raise --tol",
                 [&] { values_of(chain, rewards, 0.8, {}, within(1e-9)); });
}

TEST(MonteCarlo, EqualRewardsNeedNoSampling) {
  const Intervals found(values_of(Chain(distribute(cycle(2))), {3, 3}, 0.5, {}, within(1e-12)));
  EXPECT_TRUE(found.outcome.converged);
  EXPECT_EQ(found.values, (Numbers{6, 6}));
}

}  // namespace
}  // namespace valuerank::test
