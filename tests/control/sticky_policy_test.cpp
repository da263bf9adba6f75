#include "valuerank/control/sticky_policy.hpp"

#include <algorithm>
#include <cmath>

#include "support/dense_truth.hpp"
#include "support/failure.hpp"
#include "support/solver_settings.hpp"
#include "valuerank/generators/generate.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank::test {
namespace {

using Numbers = std::vector<double>;

// Of a concave function on (0, 1], by narrowing the interval.
template <class Function>
long double maximum_of(Function f) {
  long double low = 0;
  long double high = 1;
  for (int k = 0; k < 90; ++k) {
    const long double cut = 0.4L * (high - low);
    if (f(low + cut) < f(high - cut)) {
      low += cut;
    } else {
      high -= cut;
    }
  }
  return std::max(f(high), f(1));
}

class Case {
 public:
  Case(std::string spec, double discount) : spec_(std::move(spec)), discount_(discount) {
    const StickyWalk walk = generate_sticky_walk(Communicator::world(), spec_);
    beta_ = collect_values(walk.beta);
    kappa_ = walk.kappa;
    neighbours_.resize(beta_.size());
    for (const Edge& edge : collect(walk.transitions).edges) {
      if (edge.from != edge.to) neighbours_[edge.from].push_back(edge.to);
    }
    iterate_values();
  }

  // Checks the bound, which must hold whether or not the solver converged.
  StickyPolicy solve(const SolverOptions& options,
                     std::optional<Buffer<double>> initial = {}) const {
    StickyPolicy policy = optimize_stickiness(generate_sticky_walk(Communicator::world(), spec_),
                                              discount_, options, std::move(initial));
    const Outcome& outcome = policy.solution.outcome;
    const Numbers values = collect_values(policy.solution.values);
    const Numbers attained = values_under(collect_values(policy.stickiness));
    const double size = largest_magnitude(optimal_);
    const double bound = outcome.error_bound + 2e-15 * size;
    EXPECT_LE(largest_difference(values, optimal_), bound);
    EXPECT_LE(largest_difference(values, attained), bound);
    EXPECT_LE(largest_difference(optimal_, attained), bound);
    if (outcome.converged && !options.residual_tolerance) {
      EXPECT_LE(outcome.error_bound, options.tolerance * size);
    }
    return policy;
  }

  [[nodiscard]] Outcome outcome(const SolverOptions& options) const {
    return solve(options).solution.outcome;
  }

 private:
  // Value iteration, which knows no formula for the best stickiness.
  void iterate_values() {
    std::vector<long double> v(beta_.size(), 0);
    for (int sweep = 0; std::pow(discount_, sweep) > 1e-16; ++sweep) {
      for (std::size_t x = 0; x < v.size(); ++x) {
        long double mean = neighbours_[x].empty() ? v[x] : 0;
        for (const Index y : neighbours_[x]) mean += v[y] / neighbours_[x].size();
        v[x] = maximum_of([&](long double jump) {
          return beta_[x] - kappa_ * (1 - jump) / jump +
                 discount_ * ((1 - jump) * v[x] + jump * mean);
        });
      }
    }
    optimal_.assign(v.begin(), v.end());
  }

  [[nodiscard]] Numbers values_under(const Numbers& stickiness) const {
    SmallGraph graph{static_cast<Index>(beta_.size()), {}};
    Numbers rewards;
    for (Index x = 0; x < graph.states; ++x) {
      const double alpha = stickiness[x];
      EXPECT_TRUE(alpha >= 0 && alpha < 1);
      if (alpha > 0) graph.edges.push_back({x, x, alpha});
      for (const Index y : neighbours_[x]) {
        graph.edges.push_back({x, y, (1 - alpha) / static_cast<double>(neighbours_[x].size())});
      }
      rewards.push_back(beta_[x] - kappa_ * alpha / (1 - alpha));
    }
    return true_values(graph, rewards, discount_);
  }

  std::string spec_;
  double discount_;
  Numbers beta_;
  double kappa_;
  std::vector<std::vector<Index>> neighbours_;
  Numbers optimal_;
};

TEST(StickyPolicy, EveryMethodFindsTheOptimum) {
  const Case walk("sticky-pa,n=30,edges=2,kappa=0.02", 0.9);
  for (const Setting& setting : all_methods()) {
    SCOPED_TRACE(setting.name);
    EXPECT_TRUE(walk.outcome(setting.options).converged);
  }
}

TEST(StickyPolicy, SolvesEveryShapeAndCost) {
  for (const char* spec :
       {"sticky-er,n=20,degree=3", "sticky-grid,n=25", "sticky-grid,n=1", "sticky-pa,n=2",
        "sticky-er,n=12,kappa=1e-9", "sticky-grid,n=9,kappa=1e6"}) {
    for (const double discount : {0.0, 0.8}) {
      SCOPED_TRACE(spec);
      EXPECT_TRUE(Case(spec, discount).outcome({}).converged);
    }
  }
}

TEST(StickyPolicy, StopsWhereItIsTold) {
  const Case walk("sticky-grid,n=25", 0.9);
  SolverOptions options;
  options.residual_tolerance = 1e-11;
  const Outcome exact = walk.outcome(options);
  EXPECT_TRUE(exact.converged);
  EXPECT_LE(exact.residual, 1e-11);

  for (const double work : {1.0, 6.0, 15.0}) {
    options.max_work = work;
    const Outcome cut = walk.outcome(options);
    EXPECT_FALSE(cut.converged);
    EXPECT_EQ(cut.obstacle, Obstacle::work_limit);
    EXPECT_LE(cut.work, work);
  }

  options = {};
  options.tolerance = 1e-30;
  const Outcome hopeless = walk.outcome(options);
  EXPECT_FALSE(hopeless.converged);
  EXPECT_LE(hopeless.error_bound, 1e-12);
  EXPECT_EQ(walk.solve({}, walk.solve({}).solution.values).solution.outcome.work, 1);
}

TEST(StickyPolicy, OneTraceSpansAllPolicies) {
  Trace trace;
  SolverOptions options;
  options.method = Method::rlgl;
  options.trace = &trace;
  const StickyPolicy policy = Case("sticky-grid,n=16", 0.8).solve(options);
  EXPECT_GT(policy.iterations, 2);
  EXPECT_TRUE(std::ranges::is_sorted(trace.points(), {}, &TracePoint::work));
  EXPECT_EQ(trace.points().back().work, policy.solution.outcome.work);
}

TEST(StickyPolicy, RefusesWhatHasNoOptimum) {
  const auto world = Communicator::world();
  expect_failure(Fault::usage, "kappa must be above 0", [&] {
    optimize_stickiness(generate_sticky_walk(world, "sticky-er,n=9,kappa=0"), 0.9, {});
  });
  expect_failure(Fault::usage, "no stickiness", [&] { generate_sticky_walk(world, "garnet,n=9"); });
}

}  // namespace
}  // namespace valuerank::test
