#include <gmock/gmock.h>

#include <cmath>

#include "pagerank/blocks/each_class.hpp"
#include "reversal/time_reversal.hpp"
#include "support/dense_truth.hpp"
#include "support/failure.hpp"
#include "valuerank/evaluation/evaluate.hpp"

namespace valuerank::test {
namespace {

using Values = std::vector<double>;

struct Literal {
  Literal(const SmallGraph& graph, const Values& rewards, double discount) {
    const Chain chain(distribute(graph));
    SolverOptions options;
    options.method = Method::reversal;
    const Evaluation found = evaluate(chain, StateIds::consecutive(0),
                                      owned_part(rewards, chain.transitions().partition()),
                                      {Criterion::Kind::total, discount}, options);
    EXPECT_TRUE(found.solution.outcome.converged);
    const ReversalRecord& record = found.reversal.value();
    v = collect_values(found.solution.values);
    class_of = collect_values(record.class_of);
    weight = collect_values(record.weights);
    u = collect_values(record.restart);
    w = collect_values(record.pagerank);
    lambda = collect_values(record.lambdas);
  }

  std::vector<Index> class_of;
  Values v, weight, u, w, lambda;
};

SmallGraph probabilities(const SmallGraph& graph) {
  return collect(Chain(distribute(graph)).transitions());
}

// Equations (1) and (13), for the states below `states`.
SmallGraph reversed_by_definition(const SmallGraph& graph, Index states,
                                  const QuasiStationary& truth) {
  SmallGraph reversed{states, {}};
  for (const Edge& edge : probabilities(graph).edges) {
    if (edge.from >= states || edge.to >= states) continue;
    reversed.edges.push_back(
        {edge.to, edge.from,
         truth.weights[edge.from] * edge.weight / truth.weights[edge.to] / truth.lambdas[0]});
  }
  std::ranges::sort(reversed.edges);
  return reversed;
}

void expect_same_chain(const Chain& chain, const SmallGraph& expected) {
  const SmallGraph built = collect(chain.transitions());
  ASSERT_EQ(built.edges.size(), expected.edges.size());
  for (std::size_t k = 0; k < built.edges.size(); ++k) {
    EXPECT_EQ(std::pair(built.edges[k].from, built.edges[k].to),
              std::pair(expected.edges[k].from, expected.edges[k].to));
    EXPECT_NEAR(built.edges[k].weight, expected.edges[k].weight, 1e-14);
  }
}

TEST(Theorems, TheTimeReversalIsEquationOneAndKeepsMu) {
  const SmallGraph graph = expander(20, 1);
  const QuasiStationary truth = true_quasi_stationary(graph);
  const Block block = whole_block(Chain(distribute(graph)).transitions());
  const Chain reversed = time_reversal(block, owned_part(truth.weights, block.moves.partition));
  expect_same_chain(reversed, reversed_by_definition(graph, 20, truth));
  EXPECT_LE(
      l1_difference(true_quasi_stationary(collect(reversed.transitions())).weights, truth.weights),
      1e-14);
}

TEST(Theorems, TheReversedDoobTransformIsEquationThirteen) {
  const SmallGraph graph = joined(expander(20, 2), {1, {}}, {{3, 20, 2}, {8, 20, 0.5}});
  const QuasiStationary truth = true_quasi_stationary(graph);
  SmallGraph inside = probabilities(graph);
  inside.states = 20;
  std::erase_if(inside.edges, [](const Edge& edge) { return edge.to == 20; });
  const Block block = whole_block(distribute(inside));
  expect_same_chain(time_reversal(block, owned_part(truth.weights, block.moves.partition)),
                    reversed_by_definition(graph, 20, truth));
}

// Theorem 1 in a closed class, Lemma 1 and Theorem 3 in a transient one, and Theorem 4 without a
// discount.
TEST(Theorems, EachClassIsAScaledPageRank) {
  const SmallGraph irreducible = expander(16, 3);
  const SmallGraph layered = joined(joined(irreducible, cycle(4), {{2, 17, 1}}), drifting_torus(3),
                                    {{5, 22, 1}, {18, 25, 0.5}});
  const SmallGraph ending = joined(irreducible, {1, {}}, {{2, 16, 1}});
  for (const auto& [graph, discount] :
       {std::pair(irreducible, 0.9), {layered, 0.95}, {ending, 1.0}}) {
    SCOPED_TRACE(discount);
    Values rewards = random_numbers(graph.states, 0, 1, 1);
    if (discount == 1) rewards.back() = 0;
    const Literal found(graph, rewards, discount);
    const QuasiStationary truth = true_quasi_stationary(graph);
    const Values v =
        discount < 1 ? true_values(graph, rewards, discount) : true_long_run(graph, rewards).bias;
    EXPECT_LE(largest_difference(found.v, v), 1e-8 * largest_magnitude(v));
    EXPECT_LE(largest_difference(found.weight, truth.weights), 1e-8);

    for (const Edge& edge : probabilities(graph).edges) {
      if (found.class_of[edge.from] != found.class_of[edge.to])
        rewards[edge.from] += discount * edge.weight * v[edge.to];
    }
    Values means(found.lambda.size(), 0);
    for (Index i = 0; i < graph.states; ++i)
      means[found.class_of[i]] += rewards[i] * truth.weights[i];
    for (Index i = 0; i < graph.states && means[found.class_of[i]] > 0; ++i) {
      const Index k = found.class_of[i];
      EXPECT_NEAR(found.lambda[k], truth.lambdas[i], 1e-9);
      EXPECT_NEAR(found.u[i], rewards[i] * truth.weights[i] / means[k], 1e-8);
      EXPECT_NEAR(v[i],
                  means[k] / (1 - discount * truth.lambdas[i]) * found.w[i] / truth.weights[i],
                  1e-7 * v[i]);
    }
    const Values restart(found.u.begin(), found.u.begin() + 16);
    const Values w = true_pagerank(reversed_by_definition(graph, 16, truth),
                                   discount * truth.lambdas[0], restart, {});
    EXPECT_LE(l1_difference({found.w.begin(), found.w.begin() + 16}, w), 1e-8);
  }
}

// Theorem 2 and Proposition 1, for functions of both signs.
TEST(Theorems, TheResolventsAreDual) {
  constexpr double discount = 0.8;
  const SmallGraph graph = expander(20, 4);
  const Values f = random_numbers(20, -1, 2, 1);
  const Values g = random_numbers(20, -1, 2, 2);
  const Literal forward(graph, f, discount);
  const Block block = whole_block(Chain(distribute(graph)).transitions());
  const SmallGraph reversed = collect(
      time_reversal(block, owned_part(forward.weight, block.moves.partition)).transitions());

  const Values backward_g = true_values(reversed, g, discount);
  Values measure(20);
  double mass = 0;
  double pairing = 0;
  for (Index i = 0; i < 20; ++i) {
    mass += measure[i] = f[i] * forward.weight[i];
    pairing += forward.weight[i] * (forward.v[i] * g[i] - f[i] * backward_g[i]);
  }
  EXPECT_NEAR(pairing, 0, 1e-7);
  const Values w = true_pagerank(reversed, discount, measure, {});
  for (Index i = 0; i < 20; ++i)
    EXPECT_NEAR(w[i] * mass / (1 - discount), forward.v[i] * forward.weight[i], 1e-8);
}

// Corollary 1.
TEST(Theorems, TheScaledValueTendsToTheGain) {
  const SmallGraph graph = expander(20, 5);
  const Values rewards = random_numbers(20, 0, 1, 1);
  const LongRun truth = true_long_run(graph, rewards);
  for (const double stopping : {1e-2, 1e-4, 1e-6}) {
    Literal found(graph, rewards, 1 - stopping);
    for (double& value : found.v) value *= stopping;
    EXPECT_LE(largest_difference(found.v, truth.gain),
              2 * stopping * largest_magnitude(truth.bias));
    EXPECT_LE(l1_difference(found.w, found.weight), 10 * stopping);
  }
}

TEST(Theorems, TheLiteralRouteNeedsWeightsThatDoNotUnderflow) {
  const Values rewards = random_numbers(600, -1, 1, 1);
  const SmallGraph steep = birth_death(400, 0.2);
  const Values some(rewards.begin(), rewards.begin() + 400);
  const Values truth = true_values(steep, some, 0.99);
  EXPECT_LE(largest_difference(Literal(steep, some, 0.99).v, truth),
            1e-8 * largest_magnitude(truth));
  expect_failure(Fault::bad_input, "underflows",
                 [&] { const Literal found(birth_death(600, 0.2), rewards, 0.99); });
}

}  // namespace
}  // namespace valuerank::test
