#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "pagerank/refine.hpp"
#include "pagerank/single_lights.hpp"
#include "support/dense_truth.hpp"
#include "support/solver_settings.hpp"
#include "valuerank/base/random.hpp"
#include "valuerank/pagerank/solve.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank::test {
namespace {

using Vector = std::vector<double>;
using Dense = std::vector<Vector>;

double sum_of(const Vector& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

Index place_of_greatest(const Vector& x) {
  return static_cast<Index>(std::ranges::max_element(x) - x.begin());
}

// Each row sums to what the state's exit leaves of 1.
Dense dense_chain(const SmallGraph& graph, const Vector& exits = {}) {
  Dense chain(graph.states, Vector(graph.states, 0));
  for (const Edge& edge : graph.edges) chain[edge.from][edge.to] += edge.weight;
  for (Index i = 0; i < graph.states; ++i) {
    const double scale = (exits.empty() ? 1 : 1 - exits[i]) / sum_of(chain[i]);
    for (double& entry : chain[i]) entry *= scale;
  }
  return chain;
}

Dense transpose_of(const Dense& matrix) {
  Dense transpose = matrix;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j < matrix.size(); ++j) transpose[j][i] = matrix[i][j];
  }
  return transpose;
}

// b + c·M·x - x
Vector residual_of(const Dense& matrix, double c, Vector b, const Vector& x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    b[i] += c * std::inner_product(x.begin(), x.end(), matrix[i].begin(), 0.0) - x[i];
  }
  return b;
}

double l1_norm(const Vector& x) { return l1_difference(x, Vector(x.size(), 0)); }

Graph graph_of(const Dense& matrix, const Communicator& communicator = Communicator::world()) {
  const Partition partition = Partition::even(communicator, static_cast<Index>(matrix.size()));
  SparseRows rows;
  for (const Vector& row : owned_part(matrix, partition)) {
    for (Index j = 0; j < std::ssize(row); ++j) rows.add(j, row[j]);
    rows.end_row();
  }
  return {partition, std::move(rows)};
}

SmallGraph irreducible(Index states, int seed, bool with_loops) {
  SmallGraph graph = random_graph(states, 6, seed);
  for (Index i = 0; i < states; ++i) graph.edges.push_back({i, (i + 1) % states, 0.5});
  std::erase_if(graph.edges, [](const Edge& edge) { return edge.from == edge.to; });
  const Vector loops = random_numbers(states, 0, 5, seed);
  for (Index i = 0; with_loops && i < states; ++i) graph.edges.push_back({i, i, loops[i]});
  return graph;
}

Vector few_exits(Index states) {
  Vector exits(states, 0);
  for (Index i = 0; i < states; i += 7) exits[i] = 0.3;
  return exits;
}

// ν·Q = λ·ν, by lazy steps.
struct QuasiStationary {
  explicit QuasiStationary(const Dense& chain) : nu(chain.size(), 1) {
    const Dense transpose = transpose_of(chain);
    for (int step = 0; step < 1000; ++step) {
      const Vector change = residual_of(transpose, 1, Vector(nu.size(), 0), nu);
      lambda = 1 + sum_of(change) / sum_of(nu);
      const double total = sum_of(nu) + 0.75 * sum_of(change);
      for (std::size_t i = 0; i < nu.size(); ++i) nu[i] = (nu[i] + 0.75 * change[i]) / total;
    }
  }

  Vector nu;
  double lambda = 1;
};

// RLGL as published, on any chain G.
struct LiteralRlgl {
  LiteralRlgl(Dense g, Vector start)
      : chain(std::move(g)),
        history(std::move(start)),
        cash(residual_of(transpose_of(chain), 1, Vector(history.size(), 0), history)) {}

  Index step(Schedule schedule) {
    Vector priorities(cash.size());
    for (std::size_t i = 0; i < cash.size(); ++i) {
      priorities[i] = std::abs(cash[i]) / (schedule == Schedule::gsd ? std::sqrt(history[i]) : 1);
    }
    const Index green = place_of_greatest(priorities);
    const double moved = std::exchange(cash[green], 0);
    history[green] += moved;
    for (std::size_t j = 0; j < cash.size(); ++j) cash[j] += moved * chain[green][j];
    return green;
  }

  Dense chain;
  Vector history, cash;
};

void expect_same_steps(bool with_loops, const Vector& exits, double discount, Schedule schedule) {
  constexpr Index states = 70;
  const Dense chain = dense_chain(irreducible(states, 1, with_loops), exits);
  const QuasiStationary exact(chain);
  const Vector& nu = exact.nu;
  const Vector rewards = random_numbers(states, 0.1, 1, 2);

  const Graph graph = graph_of(chain, Communicator::self());
  const System system({graph.rows(), discount, Unknowns::values, {}, exits}, graph.partition(), {},
                      graph.halo());
  const SolverOptions options;
  WorkMeter meter(system.active_entries(), options);
  Vector x(states, 0);
  Iterate iterate(system, rewards, x, Goal::of_norm(0), meter);
  const CashFlow flow = cash_flow_of(system);
  Ledger ledger(flow, nu, true, iterate);
  SingleLights lights(ledger, schedule, true);

  // G = γλ·Q* + (1 - γλ)·1u. Without its self-loops it spends only `leaving` of the time in a
  // state.
  const double mean_reward = std::inner_product(nu.begin(), nu.end(), rewards.begin(), 0.0);
  Dense g = chain;
  Vector leaving(states);
  Vector start(states);
  for (Index i = 0; i < states; ++i) {
    leaving[i] = 1 - discount * chain[i][i];
    start[i] = nu[i] * ledger.history(0) * leaving[i];
    for (Index j = 0; j < states; ++j) {
      const double reversed = i == j ? 0 : nu[j] * chain[j][i] / nu[i];
      const double restart = (1 - discount * exact.lambda) * nu[j] * rewards[j] / mean_reward;
      g[i][j] = (discount * reversed + restart) / leaving[i];
    }
  }
  LiteralRlgl literal(g, start);
  for (int step = 0; step < 6 * states; ++step) {
    const Index green = lights.next();
    ASSERT_EQ(green, literal.step(schedule)) << step;
    lights.give(green);
    if (step % 50 != 0) continue;
    lights.settle();
    for (Index i = 0; i < states; ++i) {
      ASSERT_NEAR(nu[i] * ledger.history(i) * leaving[i], literal.history[i], 1e-12);
      ASSERT_NEAR(nu[i] * ledger.lights().residual()[i], literal.cash[i], 1e-12);
    }
  }
}

TEST(SingleLights, FollowLiteralRlglStepForStep) {
  for (const Schedule schedule : {Schedule::max_cash, Schedule::gsd}) {
    for (const bool with_loops : {false, true}) {
      expect_same_steps(with_loops, {}, 0.9, schedule);
      expect_same_steps(with_loops, few_exits(70), 0.8, schedule);
      expect_same_steps(with_loops, few_exits(70), 1, schedule);
    }
  }
}

// Small whole numbers, so that there are many ties and nothing is rounded.
template <bool weighted>
void expect_greatest_found(Index states, int spread) {
  KeyedRandom random(1, states, spread);
  const auto draw = [&] { return static_cast<double>(random.below(2 * spread + 1) - spread); };
  Vector residual(states);
  Vector weights(states, 1);
  Vector rewards(states, 0);
  for (Index i = 0; i < states; ++i) {
    residual[i] = draw();
    if (weighted) weights[i] += random.below(3);
    if (weighted) rewards[i] = random.below(4) - 1;
  }
  ResidualQueue<weighted> queue(residual, weights, rewards);
  for (int step = 0; step < 2000; ++step) {
    const Index top = queue.top();
    Vector heights(states);
    for (Index i = 0; i < states; ++i) {
      heights[i] = weights[i] * std::abs(residual[i] + queue.pending() * rewards[i]);
    }
    ASSERT_EQ(top < 0 ? 0 : heights[top], largest_magnitude(heights)) << step;
    if (top >= 0) {
      residual[top] = 0;
      if (weighted) weights[top] = 1 + random.below(3);
      queue.note_served(top);
    }
    if (weighted) queue.add_pending(draw() / 64);
    const Index other = random.below(states);
    queue.note(other, std::exchange(residual[other], draw()));
  }
}

TEST(ResidualQueue, AlwaysFindsTheGreatest) {
  for (const Index states : {1, 5, 600}) {
    for (const int spread : {1, 1000}) {
      expect_greatest_found<false>(states, spread);
      expect_greatest_found<true>(states, spread);
    }
  }
}

std::vector<Setting> plain_methods() {
  std::vector<Setting> settings = all_methods();
  std::erase_if(settings, [](const Setting& setting) {
    return setting.options.method == Method::automatic || setting.options.method == Method::petsc ||
           setting.name == "rlgl" || setting.name == "push";
  });
  return settings;
}

// x = b + M·x, which it is the solvers' job to solve to a residual of 1e-10.
struct Undiscounted {
  Outcome solve(SolverOptions options, Vector& x, const Vector& stationary = {}) const {
    const Graph graph = graph_of(matrix);
    const auto own = [&](const Vector& all) {
      return all.empty() ? std::span<const double>() : owned_part(all, graph.partition());
    };
    System system({graph.rows(), 1, unknowns, {}, own(exits)}, graph.partition(), graph.ghosts(),
                  graph.halo());
    system.set_horizon(horizon);
    if (!stationary.empty()) options.stationary = own(stationary);
    WorkMeter meter(system.active_entries(), options);
    Vector own_x(own(x).begin(), own(x).end());
    Iterate iterate(system, own(b), own_x, Goal::of_norm(1e-10), meter);
    const Outcome outcome = refine(iterate, options);
    x = collect_values(own_x);
    return outcome;
  }

  Vector expect_solved(const Setting& setting, Vector x, const Vector& stationary = {}) const {
    SCOPED_TRACE(setting.name);
    EXPECT_TRUE(solve(setting.options, x, stationary).converged);
    EXPECT_LE(largest_magnitude(residual_of(matrix, 1, b, x)), 1.01e-10);
    return x;
  }

  Dense matrix;
  Unknowns unknowns;
  Vector b;
  Vector exits = {};
  double horizon = INFINITY;
};

TEST(Undiscounted, ATransientClassWithRewardsOfAnySign) {
  const Vector exits = few_exits(40);
  const Dense chain = dense_chain(irreducible(40, 1, false), exits);
  for (const double least : {0.0, -0.5, -1.0}) {
    const Undiscounted transient{chain, Unknowns::values, random_numbers(40, least, least + 1, 1),
                                 exits, least == 0 ? INFINITY : 100.0};
    for (const Setting& setting : plain_methods()) transient.expect_solved(setting, Vector(40, 0));
  }
}

TEST(Undiscounted, StationaryDistributionsAndTheirCorrectionsAlsoWherePeriodic) {
  const Dense ring = dense_chain(cycle(6));
  for (const Dense& chain : {dense_chain(irreducible(40, 2, false)), dense_chain(cycle(2)), ring,
                             transpose_of(ring), dense_chain(shuffled(torus(4), 1))}) {
    const auto states = static_cast<Index>(chain.size());
    const Vector guess = random_numbers(states, 0.5, 1, 1);
    const Vector truth = QuasiStationary(chain).nu;
    const Undiscounted itself{transpose_of(chain), Unknowns::mass, Vector(states, 0)};
    const Undiscounted correction{itself.matrix, Unknowns::mass,
                                  residual_of(itself.matrix, 1, itself.b, guess)};
    for (const Setting& setting : plain_methods()) {
      Vector x = itself.expect_solved(setting, guess);
      const double total = sum_of(x);
      for (double& mass : x) mass /= total;
      EXPECT_LE(l1_difference(x, truth), 1e-8) << setting.name;
      correction.expect_solved(setting, Vector(states, 0), guess);
    }
  }
}

TEST(Undiscounted, GivesUpWhereNothingIsGained) {
  const Vector exits{1e-13, 0};
  const Undiscounted endless{dense_chain(cycle(2), exits), Unknowns::values, {1, 1}, exits, 2e13};
  for (const Setting& setting : plain_methods()) {
    // It takes thousands of rounds to tell, each with its messages.
    if (Communicator::world().size() > 1 && setting.name != "gauss-seidel") continue;
    Vector x(2, 0);
    EXPECT_LT(endless.solve(setting.options, x).work, 1e5) << setting.name;
  }
}

struct Discounted {
  Solution solve(const SolverOptions& options) const {
    const Graph graph = graph_of(matrix);
    return solve_fixed_point(graph, unknowns, factor, owned_part(b, graph.partition()),
                             Buffer<double>(graph.partition().owned(), 0), options);
  }

  Dense matrix;
  Unknowns unknowns;
  double factor;
  Vector b;
};

TEST(Rlgl, TheExactDistributionSavesWorkAndAWrongOneDoesNoHarm) {
  const SmallGraph graph = irreducible(70, 3, true);
  const Discounted problem{dense_chain(graph), Unknowns::values, 0.99, random_numbers(70, 0, 1, 1)};
  const Vector truth = true_values(graph, problem.b, problem.factor);
  const Partition partition = Partition::even(Communicator::world(), 70);
  const Vector exact = QuasiStationary(problem.matrix).nu;
  Vector wrong(70, 0);
  wrong[3] = 1;
  for (const Schedule schedule : {Schedule::gsd, Schedule::round_robin}) {
    const auto work_with = [&](std::optional<std::span<const double>> stationary) {
      SolverOptions options;
      options.method = Method::rlgl;
      options.schedule = schedule;
      options.stationary = stationary;
      const Solution solution = problem.solve(options);
      EXPECT_TRUE(solution.outcome.converged);
      EXPECT_LE(largest_difference(collect_values(solution.values), truth), 1e-6);
      return solution.outcome.work;
    };
    EXPECT_LT(work_with(owned_part(exact, partition)), work_with({}));
    EXPECT_EQ(work_with(std::span<const double>()), work_with({}));
    work_with(owned_part(wrong, partition));
  }
}

TEST(Rlgl, OneRewardDoesNotCostItsRestarts) {
  Vector rewards(400, 0);
  rewards[7] = 1;
  const Discounted problem{dense_chain(irreducible(400, 1, false)), Unknowns::values, 0.99,
                           rewards};
  SolverOptions options;
  options.method = Method::rlgl;
  for (const auto& [name, schedule] : schedule_names) {
    options.schedule = schedule;
    const Outcome outcome = problem.solve(options).outcome;
    EXPECT_TRUE(outcome.converged) << name;
    EXPECT_LT(outcome.work, 150) << name;  // Without them, some 700.
  }
}

// Two large classes, with small ones that some methods take aside before and between them.
SmallGraph several_classes() {
  SmallGraph graph{0, {}};
  for (const Index size : {4, 130, 4, 130}) {
    const Index first = std::exchange(graph.states, graph.states + size);
    for (const Edge& edge : irreducible(size, first, true).edges) {
      graph.edges.push_back({first + edge.from, first + edge.to, edge.weight});
    }
    if (first > 0) graph.edges.push_back({first, first - 1, 1});
  }
  return graph;
}

TEST(Trace, FollowsEveryMethodWithoutChangingIt) {
  const Dense chain = dense_chain(several_classes());
  const auto states = static_cast<Index>(chain.size());
  const Discounted problem{chain, Unknowns::values, 0.8, random_numbers(states, -1, 2, 1)};
  for (Setting setting : all_methods()) {
    SCOPED_TRACE(setting.name);
    setting.options.tolerance = 1e-5;
    const Solution plain = problem.solve(setting.options);
    Trace trace;
    setting.options.trace = &trace;
    const Solution traced = problem.solve(setting.options);
    EXPECT_EQ(traced.values, plain.values);
    EXPECT_EQ(traced.outcome.work, plain.outcome.work);

    const std::span points = trace.points();
    const Vector x = collect_values(plain.values);
    EXPECT_EQ(points.front().work, 0);
    EXPECT_NEAR(points.front().residual, l1_norm(problem.b), 1e-10);
    EXPECT_EQ(points.back().work, plain.outcome.work);
    EXPECT_NEAR(points.back().residual, l1_norm(residual_of(chain, 0.8, problem.b, x)), 1e-10);
    EXPECT_NEAR(points.back().mean_value, sum_of(x) / states, 1e-10);
    EXPECT_TRUE(std::ranges::is_sorted(points, {}, &TracePoint::work));
    EXPECT_TRUE(std::ranges::is_sorted(points, {}, &TracePoint::seconds));
    const Method method = setting.options.method;
    if (method != Method::automatic && method != Method::petsc) {
      EXPECT_GT(points.size(), plain.outcome.work / 2);
    }
    double checksum = 0;
    for (const TracePoint& point : points) checksum += point.work + point.seconds + point.residual;
    EXPECT_EQ(Communicator::world().max(checksum), checksum);
  }
}

TEST(Trace, HoldsTheResidualOfTheNormalisedMassAndCarriesOn) {
  const Vector dangling = few_exits(40);
  const Dense matrix = transpose_of(dense_chain(irreducible(40, 1, true), dangling));
  const Discounted problem{matrix, Unknowns::mass, 0.85, Vector(40, 1.0 / 40)};
  Trace trace;
  SolverOptions options;
  options.method = Method::gauss_seidel;
  options.tolerance = 1e-3;
  options.trace = &trace;
  problem.solve(options);
  const std::size_t first_points = trace.points().size();
  const Solution second = problem.solve(options);
  EXPECT_EQ(trace.points().size(), 2 * first_points);
  EXPECT_DOUBLE_EQ(trace.points().back().work, 2 * second.outcome.work);

  Vector x = collect_values(second.values);
  const double total = sum_of(x);
  for (double& mass : x) mass /= total;
  const double restarting = -sum_of(residual_of(matrix, 0.85, Vector(40, 0), x));
  EXPECT_NEAR(trace.points().back().residual,
              l1_norm(residual_of(matrix, 0.85, Vector(40, restarting / 40), x)), 1e-14);
}

TEST(Trace, StaysSmallInALongRun) {
  Trace trace;
  for (int pass = 0; pass <= 1'000'000; ++pass) {
    trace.record([&](double seconds) { return TracePoint{1.0 * pass, seconds, 0, 0}; });
  }
  EXPECT_LT(trace.points().size(), 4000);
  EXPECT_EQ(trace.points().back().work, 1e6);
}

}  // namespace
}  // namespace valuerank::test
