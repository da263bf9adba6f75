#include "valuerank/pagerank/pagerank.hpp"

#include <gtest/gtest.h>

#include "support/dense_truth.hpp"
#include "support/solver_settings.hpp"

namespace valuerank::test {
namespace {

struct Case {
  SmallGraph graph;
  double damping = 0.85;
  Dangling rule = Dangling::restart;
  std::vector<double> restart = {};

  [[nodiscard]] std::vector<double> truth() const {
    const std::vector<double> uniform(graph.states, 1);
    const std::vector<double>& weights = restart.empty() ? uniform : restart;
    if (rule == Dangling::stay) return true_pagerank(graph, damping, weights, {});
    return true_pagerank(graph, damping, weights, rule == Dangling::uniform ? uniform : weights);
  }

  // Checks the bound, which must hold whether or not the solver converged.
  Outcome solve(const SolverOptions& options, const std::vector<double>& expected,
                bool start_at_answer = false) const {
    Chain walk(distribute(graph));
    const auto own = [&](const std::vector<double>& all) -> std::optional<Buffer<double>> {
      if (all.empty()) return {};
      const auto part = owned_part(all, walk.transitions().partition());
      return Buffer<double>(part.begin(), part.end());
    };
    PageRankProblem problem{damping, rule, own(restart)};
    auto initial = own(start_at_answer ? expected : std::vector<double>());
    const Solution solution =
        pagerank(std::move(walk), std::move(problem), options, std::move(initial));
    EXPECT_LE(l1_difference(collect_values(solution.values), expected),
              solution.outcome.error_bound);
    EXPECT_EQ(solution.outcome.converged, solution.outcome.error_bound <= options.tolerance);
    return solution.outcome;
  }

  void expect_solved_by(const std::vector<Setting>& settings) const {
    const std::vector<double> expected = truth();
    for (const Setting& setting : settings) {
      SCOPED_TRACE(setting.name);
      EXPECT_TRUE(solve(setting.options, expected).converged);
    }
  }
};

std::vector<double> few_weights(Index states, int seed) {
  std::vector<double> weights = random_numbers(states, -9, 1, seed);
  for (double& weight : weights) weight = std::max(weight, 0.0);
  weights[0] = 0.5;
  return weights;
}

SmallGraph star(Index leaves) {
  SmallGraph graph{leaves + 1, {}};
  for (Index leaf = 1; leaf <= leaves; ++leaf) {
    graph.edges.push_back({0, leaf});
    graph.edges.push_back({leaf, 0});
  }
  return graph;
}

// Several ranks then divide the reversed graph in another way.
TEST(PageRank, SolvesGraphsWhoseEdgesCrowdIntoFewStates) {
  SmallGraph graph = random_graph(90, 8, 1);
  for (Edge& edge : graph.edges) edge.to %= 12;
  for (const auto& rule : dangling_names) {
    Case{graph, 0.85, rule.second, few_weights(90, 1)}.expect_solved_by(all_methods());
  }
}

TEST(PageRank, MatchesDenseSolvesUnderEachDanglingRule) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Index states = 5 + 11 * seed;
    const Case random{random_graph(states, 2 + seed % 5, seed), seed < 6 ? 0.85 : 0.98,
                      dangling_names.at(seed % 3).second,
                      seed % 2 == 0 ? few_weights(states, seed) : std::vector<double>()};
    random.expect_solved_by(all_methods());
  }
}

TEST(PageRank, AStarHasItsClosedForm) {
  constexpr Index leaves = 5000;
  constexpr double c = 0.85;
  const Case global{star(leaves), c};
  const double hub = (c + (1 - c) / (leaves + 1)) / (1 + c);
  std::vector<double> expected(leaves + 1, (1 - hub) / leaves);
  expected[0] = hub;
  for (const Setting& setting : all_methods()) {
    SCOPED_TRACE(setting.name);
    EXPECT_TRUE(global.solve(setting.options, expected).converged);
  }
}

TEST(PageRank, RestartsAtTwoLeavesOfAStar) {
  // RLGL's cash swings between the hub and the leaves, and overdraws the history.
  constexpr Index leaves = 1000;
  constexpr double c = 0.99;
  Case personal{star(leaves), c, Dangling::restart, std::vector<double>(leaves + 1, 0)};
  const double hub = c / (1 + c);
  std::vector<double> expected(leaves + 1, c * hub / leaves);
  expected[0] = hub;
  for (const Index leaf : {1, 7}) {
    personal.restart[leaf] = 1;
    expected[leaf] += (1 - c) / 2;
  }
  for (Setting setting : own_methods()) {
    SCOPED_TRACE(setting.name);
    setting.options.tuning = {};
    EXPECT_TRUE(personal.solve(setting.options, expected).converged);
  }
}

TEST(PageRank, DegenerateGraphs) {
  Case{{1, {}}}.expect_solved_by(all_methods());
  Case{{3, {}}, 0.85, Dangling::uniform, {0, 2, 0}}.expect_solved_by(all_methods());
  Case{cycle(2), 0, Dangling::restart, {1, 3}}.expect_solved_by(all_methods());
}

TEST(PageRank, PeriodicGraphsAndRowsOfClasses) {
  Case{torus(17), 0.97, Dangling::restart, few_weights(289, 1)}.expect_solved_by(own_methods());
  Case{shuffled(chain_of_cycles(100, 3), 1), 0.9999}.expect_solved_by(own_methods());
}

TEST(PageRank, KeepsItsBoundAtTheWorkLimit) {
  for (const auto& [name, rule] : dangling_names) {
    const Case personal{random_graph(120, 6, 1), 0.99, rule, few_weights(120, 1)};
    const std::vector<double> expected = personal.truth();
    for (Setting setting : all_methods()) {
      for (const double limit : {0, 4, 9}) {
        SCOPED_TRACE(setting.name + " within " + std::to_string(limit));
        setting.options.max_work = limit;
        EXPECT_LE(personal.solve(setting.options, expected).work, limit);
      }
    }
  }
}

TEST(PageRank, StartsFromAnEarlierAnswer) {
  for (const Dangling rule : {Dangling::restart, Dangling::stay}) {
    const Case personal{random_graph(100, 4, 1), 0.9, rule, few_weights(100, 1)};
    EXPECT_EQ(personal.solve({}, personal.truth(), true).work, 1);
  }
}

}  // namespace
}  // namespace valuerank::test
