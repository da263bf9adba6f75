#include <gtest/gtest.h>

#include "support/dense_truth.hpp"
#include "valuerank/evaluation/evaluate_in_place.hpp"

namespace valuerank::test {
namespace {

// It is large enough for whole pages to be given back, and has small classes on both sides of a
// giant one, with their rows among its rows.
TEST(EvaluateInPlace, GivesTheAnswersAndResidualsOfTheWholeChain) {
  using Kind = Criterion::Kind;
  constexpr Index states = 40'000;
  const SmallGraph graph = random_graph(states, 8, 1);
  const Chain whole(distribute(graph));
  const Partition& partition = whole.transitions().partition();
  const StateIds ids = StateIds::consecutive(partition.first());
  const std::vector<double> all_rewards = random_numbers(states, -1, 1, 2);
  std::vector<std::uint8_t> marks(states, 0);
  for (Index i = 0; i < states; i += 7) marks[i] = 1;
  const auto rewards = owned_part(all_rewards, partition);
  const auto set = owned_part(marks, partition);
  // So loose that the residual is far above its rounding.
  SolverOptions options;
  options.tolerance = 1e-3;

  for (const Criterion& criterion : {Criterion{Kind::until, 0.9, set},
                                     Criterion{Kind::reach, 1, set}, Criterion{Kind::average}}) {
    const Evaluation kept = evaluate(whole, ids, rewards, criterion, options);
    const Evaluation spent =
        evaluate_in_place(Chain(distribute(graph)), ids, rewards, criterion, options);
    const double residual = kept.solution.outcome.residual;
    EXPECT_TRUE(spent.solution.outcome.converged);
    EXPECT_TRUE(spent.solution.values == kept.solution.values);
    EXPECT_TRUE(spent.bias == kept.bias);
    EXPECT_NEAR(spent.solution.outcome.residual, residual, 1e-4 * residual);
  }
}

}  // namespace
}  // namespace valuerank::test
