#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "support/class_settings.hpp"
#include "support/dense_truth.hpp"
#include "support/failure.hpp"
#include "valuerank/evaluation/evaluate_in_place.hpp"
#include "valuerank/generators/generate.hpp"

namespace valuerank::test {
namespace {

using Kind = Criterion::Kind;
using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Task {
  SmallGraph graph;
  Kind kind;
  Values rewards = {};
  std::vector<Index> set = {};
  double discount = 1;

  [[nodiscard]] Evaluation run(const SolverOptions& options = {}) const {
    Chain chain(distribute(graph));
    const Partition partition = chain.transitions().partition();
    std::vector<std::uint8_t> marks(graph.states, 0);
    for (const Index state : set) marks[state] = 1;
    const Values all = rewards.empty() ? Values(graph.states, 1) : rewards;
    return evaluate_in_place(std::move(chain), StateIds::consecutive(partition.first()),
                             owned_part(all, partition),
                             {kind, discount, owned_part(marks, partition)}, options);
  }

  // The bound must hold whether or not the solver converged. Returns whether it did.
  [[nodiscard]] bool check(const Values& truth, const SolverOptions& options = {}) const {
    const Solution solution = run(options).solution;
    const Outcome& outcome = solution.outcome;
    const Values values = collect_values(solution.values);
    double size = 0;
    for (const double value : truth)
      size = std::isfinite(value) ? std::max(size, std::abs(value)) : size;
    for (Index i = 0; i < graph.states && !testing::Test::HasFailure(); ++i) {
      if (values[i] == truth[i] || outcome.error_bound == infinity) continue;
      EXPECT_NEAR(values[i], truth[i],
                  outcome.error_bound + 1e-15 * size + 1e-17 * (kind == Kind::reach ? 0 : 1))
          << "state " << i;
      if (kind != Kind::reach || !outcome.converged) continue;
      EXPECT_NEAR(values[i], truth[i], 100 * options.tolerance * std::max(truth[i], 1e-290))
          << "state " << i;
    }
    EXPECT_TRUE(!outcome.converged || kind == Kind::average ||
                outcome.error_bound <= options.tolerance * size + 1e-20);
    return outcome.converged;
  }

  void expect_refusal(const std::string& cause) const {
    expect_failure(Fault::bad_input, cause, [&] { static_cast<void>(run()); });
  }

  void expect(const Values& truth, const std::vector<Setting>& settings) const {
    for (const Setting& setting : settings) {
      SCOPED_TRACE(setting.name);
      EXPECT_TRUE(check(truth, setting.options));
    }
  }
};

SmallGraph stopped(SmallGraph graph, const std::vector<Index>& set) {
  std::erase_if(graph.edges,
                [&](const Edge& edge) { return std::ranges::count(set, edge.from) > 0; });
  return graph;
}

Values zero_on(Values values, const std::vector<Index>& set) {
  for (const Index state : set) values[state] = 0;
  return values;
}

std::vector<Setting> with_reversal(std::vector<Setting> settings) {
  settings.emplace_back(Setting{"reversal", {}}).options.method = Method::reversal;
  return settings;
}

SmallGraph random_case(int seed) {
  return seed % 3 == 0 ? expander(24, seed)
                       : joined(random_graph(12, 2 + seed % 4, seed), expander(12, seed),
                                {{14, 3, 0.2}, {20, 8, 0.1}});
}

TEST(Criteria, ReachAndUntilMatchDenseSums) {
  for (int seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    const SmallGraph graph = random_case(seed);
    const std::vector<Index> set{seed, 11 - seed};
    const SmallGraph absorbed = stopped(graph, set);
    Values in_set(graph.states, 0);
    for (const Index state : set) in_set[state] = 1;
    const Values rewards = random_numbers(graph.states, -1, 2, seed);
    Values chances = true_long_run(absorbed, in_set).gain;
    Values sums = true_long_run(absorbed, zero_on(rewards, set)).bias;

    const Task reach{graph, Kind::reach, {}, set};
    const Values found = collect_values(reach.run(automatic_ways().back().options).solution.values);
    for (Index i = 0; i < graph.states; ++i) {
      if (chances[i] < 1) sums[i] = infinity;
      if (chances[i] == 0 || chances[i] == 1) {
        EXPECT_EQ(found[i], chances[i]);
      }
    }
    reach.expect(chances, with_reversal(all_ways()));
    Task{graph, Kind::until, rewards, set}.expect(sums, with_reversal(all_ways()));
    Task{graph, Kind::until, rewards, set, 0.9}.expect(
        true_values(absorbed, zero_on(rewards, set), 0.9), with_reversal(automatic_ways()));
  }
}

TEST(Criteria, GainAndBiasMatchDenseSums) {
  for (int seed = 0; seed < 5; ++seed) {
    const SmallGraph periodic =
        joined(joined(cycle(5), drifting_torus(3), {}), expander(9, 1), {{15, 2, 1}, {17, 8, 0.5}});
    const SmallGraph graph = seed == 4 ? shuffled(periodic, 1) : random_case(seed);
    const Task task{graph, Kind::average, random_numbers(graph.states, -1, 2, seed)};
    const LongRun truth = true_long_run(graph, task.rewards);
    for (const Setting& setting : all_ways()) {
      SCOPED_TRACE(setting.name + ", seed " + std::to_string(seed));
      const Evaluation found = task.run(setting.options);
      EXPECT_TRUE(found.solution.outcome.converged);
      EXPECT_LE(found.solution.outcome.error_bound, 2e-8);
      EXPECT_LE(largest_difference(collect_values(found.solution.values), truth.gain),
                found.solution.outcome.error_bound + 1e-15);
      EXPECT_LE(largest_difference(collect_values(found.bias), truth.bias), 1e-5);
    }
  }
}

TEST(Criteria, TheGainOfStickyChainsIsWithinItsBound) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    SmallGraph graph = expander(12, seed);
    const Values decades = random_numbers(12, 0, 11, seed);
    for (Index i = 0; i < 12; ++i) graph.edges.push_back({i, i, std::pow(10, decades[i])});
    const Task task{graph, Kind::average, random_numbers(12, 1000, 1001, seed)};
    for (const Setting& setting : automatic_ways()) {
      const Solution found = task.run(setting.options).solution;
      EXPECT_LE(
          largest_difference(collect_values(found.values), true_long_run(graph, task.rewards).gain),
          found.outcome.error_bound + 2e-13);
    }
  }
}

TEST(Criteria, TheTotalIsInfiniteByTheSignOfTheGain) {
  // 0 and 1 lead to a cycle that gains, 5 to one that loses, and 8 to an end without a reward.
  const SmallGraph graph{10,
                         {{0, 1},
                          {1, 0},
                          {1, 2},
                          {1, 9},
                          {2, 3},
                          {3, 4},
                          {4, 2},
                          {5, 6},
                          {6, 7},
                          {7, 6},
                          {8, 8},
                          {8, 9}}};
  Task{graph, Kind::total, {-9, -9, 2, -1, -0.999999999, 9, 1, -1.5, 3, 0}}.expect(
      {infinity, infinity, infinity, infinity, infinity, -infinity, -infinity, -infinity, 6, 0},
      with_reversal(automatic_ways()));
}

TEST(Criteria, RareRewardsStillAddUpWithoutEnd) {
  for (const double chance : {1e-20, 1e-200}) {
    const SmallGraph rare{4, {{0, 3}, {3, 0}, {0, 0}, {0, 1, chance}, {1, 2}, {2, 0}}};
    Task{rare, Kind::total, {0, 2, -1, 0}}.expect(Values(4, infinity),
                                                  {automatic_ways()[0], automatic_ways()[1]});
    const Solution iterated =
        Task{rare, Kind::total, {0, 2, -1, 0}}.run(automatic_ways()[3].options).solution;
    EXPECT_TRUE(!iterated.outcome.converged || collect_values(iterated.values)[0] == infinity);
    EXPECT_TRUE((Task{rare, Kind::total, {0, 1, -1, 0}}.check({0, 0, -1, 0})));
  }
}

TEST(Criteria, TheTotalIsTheBiasWhereTheGainIsZero) {
  // On a torus μ is uniform, so any rewards that cancel within each diagonal have sums that settle.
  SmallGraph graph = joined(drifting_torus(4), {1, {}}, {{16, 2, 1}, {16, 16, 1}});
  Values rewards(17, 0);
  rewards[1] = 0.3, rewards[4] = -0.1, rewards[11] = -0.2, rewards[16] = 1;
  const Values bias = true_long_run(graph, rewards).bias;
  for (const Setting& setting : all_ways()) {
    SCOPED_TRACE(setting.name);
    const Solution solution = Task{graph, Kind::total, rewards}.run(setting.options).solution;
    EXPECT_TRUE(solution.outcome.converged);
    EXPECT_LE(largest_difference(collect_values(solution.values), bias),
              solution.outcome.error_bound + 1e-15);
  }

  std::swap(rewards[4], rewards[5]);
  Task{graph, Kind::total, rewards}.expect_refusal(
      "state 0 has no limit: its partial sums oscillate");
  Task{{4, {{1, 2}, {1, 3}}}, Kind::total, {0, 0, 1, -1}}.expect_refusal(
      "state 1 has no limit: it can reach both");
}

// From the middle it takes `half` steps in a row, each with the chance 1/2, to get to either end.
SmallGraph haddad_monmege(Index half, double left) {
  SmallGraph graph{2 * half + 1, {{half, half - 1, left}, {half, half + 1, 1 - left}}};
  for (Index k = 1; k < half; ++k) {
    graph.edges.insert(graph.edges.end(),
                       {{k, k - 1}, {k, half}, {half + k, half + k + 1}, {half + k, half}});
  }
  return graph;
}

TEST(Criteria, SolvesTheHaddadMonmegeChainHoweverStiff) {
  for (const Index half : {20, 100, 3000}) {
    SCOPED_TRACE(half);
    Values chances(2 * half + 1, 0.75);
    for (Index k = 0; k < half; ++k) {
      chances[k] += 0.25 * std::pow(0.5, k);
      chances[2 * half - k] -= 0.75 * std::pow(0.5, k);
    }
    EXPECT_TRUE((Task{haddad_monmege(half, 0.75), Kind::reach, {}, {0}}.check(chances)));
    const Task steps{haddad_monmege(half, 0.75), Kind::until, {}, {0, 2 * half}};
    if (half > 1000) {
      steps.expect_refusal("beyond the limit");
      continue;
    }
    const Solution solution = steps.run().solution;
    EXPECT_TRUE(solution.outcome.converged);
    EXPECT_NEAR(collect_values(solution.values)[half], 3 * std::pow(2, half - 1) - 2,
                solution.outcome.error_bound);
  }
}

TEST(Criteria, SolvesFairGamblersRuin) {
  constexpr Index last = 20000;
  const SmallGraph graph = stopped(birth_death(last + 1, 0.5), {0, last});
  Values chances(last + 1);
  Values steps(last + 1);
  for (Index i = 0; i <= last; ++i) {
    chances[i] = static_cast<double>(i) / last;
    steps[i] = static_cast<double>(i) * (last - i);
  }
  EXPECT_TRUE((Task{graph, Kind::reach, {}, {last}}.check(chances)));
  EXPECT_TRUE((Task{graph, Kind::until, {}, {0, last}}.check(steps)));
}

TEST(Criteria, TinyProbabilitiesKeepTheirDigits) {
  // Against odds of 999 to 1 they fall by three decades a state, to below what a double can hold.
  constexpr Index last = 120;
  Values chances(last + 1);
  for (Index i = 0; i <= last; ++i) {
    chances[i] = static_cast<double>((std::pow(999.0L, i) - 1) / (std::pow(999.0L, last) - 1));
  }
  std::vector<Setting> settings = automatic_ways();
  settings.emplace_back(Setting{"push", {}}).options.method = Method::push;
  Task{stopped(birth_death(last + 1, 0.001), {0}), Kind::reach, {}, {last}}.expect(chances,
                                                                                   settings);

  const SmallGraph rare_exits{5,
                              {{0, 0, 1},
                               {0, 1, 1e-130},
                               {1, 0, 1},
                               {1, 2, 1e-100},
                               {1, 3, 3e-100},
                               {4, 0, 1e-200},
                               {4, 3, 1}}};
  Task{rare_exits, Kind::reach, {}, {2}}.expect({0.25, 0.25, 1, 0, 0.25e-200}, automatic_ways());
}

TEST(Criteria, RareExitsNeedNoElimination) {
  // On a torus μ is uniform, so exits too rare to disturb it are taken in proportion.
  const SmallGraph graph = joined(torus(9), {2, {}}, {{5, 81, 2e-20}, {40, 82, 6e-20}});
  SolverOptions options;
  options.tuning.elimination_effort = 0;
  Values chances(83, 0.25);
  chances[81] = 1, chances[82] = 0;
  EXPECT_TRUE((Task{graph, Kind::reach, {}, {81}}.check(chances, options)));
  Values rewards(83, -1);
  rewards[7] = 161;
  EXPECT_TRUE((Task{graph, Kind::until, rewards, {81, 82}}.check(
      zero_on(Values(83, 81 / 4e-20), {81, 82}), options)));
  rewards[7] = 83;  // The gains and losses nearly cancel.
  EXPECT_TRUE((Task{graph, Kind::until, rewards, {81, 82}}.check(
      zero_on(Values(83, 3 / 4e-20), {81, 82}), options)));
}

TEST(Criteria, TheLiteralRouteCopesWithFarHorizons) {
  const SmallGraph graph{3, {{0, 1, 1}, {1, 0, 1 - 0x1p-30}, {1, 2, 0x1p-30}}};
  Task{graph, Kind::until, {}, {2}}.expect({0x1p31, 0x1p31 - 1, 0}, with_reversal({}));
}

TEST(Criteria, AStiffClassDoesNotSpoilALargeOne) {
  constexpr Index half = 80;
  const SmallGraph graph =
      joined(haddad_monmege(half, 0.5), expander(3000, 1), {{200, half, 0.01}, {900, half, 1}});
  const Solution solution = Task{graph, Kind::reach, {}, {0}}.run().solution;
  EXPECT_TRUE(solution.outcome.converged);
  EXPECT_NEAR(collect_values(solution.values)[1000], 0.5, 1e-8);
}

TEST(Criteria, StopsAtTheWorkLimitWithATrueBound) {
  const SmallGraph graph = expander(24, 1);
  const Values steps = true_long_run(stopped(graph, {0}), zero_on(Values(24, 1), {0})).bias;
  for (Setting setting : all_ways()) {
    SCOPED_TRACE(setting.name);
    for (const double limit : {0.0, 4.0, 30.0}) {
      setting.options.max_work = limit;
      static_cast<void>(Task{graph, Kind::until, {}, {0}}.check(steps, setting.options));
      EXPECT_LE((Task{graph, Kind::until, {}, {0}}.run(setting.options).solution.outcome.work),
                limit);
    }
  }
}

TEST(Criteria, MeshesAndBandsObeyTheirStationaryDistribution) {
  SmallGraph reversible = eddies(40, 40);
  for (const Edge& edge : eddies(40, 40).edges)
    reversible.edges.push_back({edge.to, edge.from, edge.weight});
  for (const SmallGraph& graph : {shuffled(eddies(60, 60), 1), eddies(1500, 3), reversible}) {
    const Values sums = row_sums(graph);
    const Values rewards = random_numbers(graph.states, 0, 1, 1);
    const auto weighed = [&](const Values& values) {
      return std::inner_product(sums.begin(), sums.end(), values.begin(), 0.0);
    };
    const double total = weighed(Values(graph.states, 1));

    const Evaluation average = Task{graph, Kind::average, rewards}.run();
    const Values bias = collect_values(average.bias);
    EXPECT_TRUE(average.solution.outcome.converged);
    EXPECT_NEAR(collect_values(average.solution.values)[0], weighed(rewards) / total, 1e-8);
    EXPECT_NEAR(weighed(bias) / total, 0, 4e-8 * largest_difference(bias, Values(bias.size(), 0)));

    // By Kac's formula a cycle from state 0 collects the mean reward over that state's share.
    const Solution until = Task{graph, Kind::until, rewards, {0}}.run().solution;
    const Values values = collect_values(until.values);
    double cycle = rewards[0];
    for (const Edge& edge : graph.edges)
      cycle += edge.from == 0 ? edge.weight / sums[0] * values[edge.to] : 0;
    EXPECT_TRUE(until.outcome.converged);
    EXPECT_NEAR(cycle, weighed(rewards) / sums[0], until.outcome.error_bound + 1e-12 * cycle);
    EXPECT_LT(until.outcome.work, 400);
  }
}

TEST(Criteria, SlowMixingTurnsToMultigrid) {
  const auto passes = [](const Chain& chain, std::span<const double> rewards, double discount) {
    const Outcome outcome =
        evaluate(chain, StateIds::consecutive(0), rewards, {Kind::total, discount}, {})
            .solution.outcome;
    EXPECT_TRUE(outcome.converged);
    return outcome.work;
  };
  const Chain torus(distribute(drifting_torus(150)));
  const Values rewards = random_numbers(150 * 150, 0, 1, 1);
  EXPECT_LT(passes(torus, owned_part(rewards, torus.transitions().partition()), 0.999999), 1000);
  Model tandem = generate(Communicator::world(), "tandem,n=9e4");
  EXPECT_LT(passes(Chain(Graph(tandem.partition, std::move(tandem.rows))),
                   tandem.rewards[0].per_row.value(), 0.9999),
            1000);
}

}  // namespace
}  // namespace valuerank::test
