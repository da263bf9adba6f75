// Every solver under a checkpoint that stays in memory, and that counts questions in place of time.

#include "valuerank/pagerank/checkpoint.hpp"

#include <gtest/gtest.h>

#include "support/dense_truth.hpp"
#include "support/solver_settings.hpp"
#include "valuerank/control/optimize.hpp"
#include "valuerank/control/sticky_policy.hpp"
#include "valuerank/generators/generate.hpp"
#include "valuerank/pagerank/pagerank.hpp"
#include "valuerank/reversal/stationary.hpp"

namespace valuerank::test {
namespace {

using Kind = Criterion::Kind;

constexpr int never = std::numeric_limits<int>::max();

struct Stopped {};

class Impatient : public Checkpoint {
 public:
  Impatient(Index owned, Vectors& file, int patience)
      : Checkpoint(Communicator::world(), owned, file), file_(file), patience_(patience) {}

  Call call() override {
    if (++questions >= patience_) return Call::save_and_stop;
    return questions % 7 == 0 ? Call::save : Call::none;
  }
  void answer(Call call) override {
    file_.clear();
    for (const std::string& name : names()) {
      Buffer<double> entries = collect(name);
      if (Communicator::world().any(std::ranges::any_of(entries, [](double x) { return x != 0; })))
        file_[name] = std::move(entries);
    }
    if (call == Call::save_and_stop) throw Stopped();
  }

  int questions = 0;

 private:
  Vectors& file_;
  int patience_;
};

struct Job {
  Index owned;
  std::function<Solution(const SolverOptions&)> solve;
};

// A job whose runs each get `share` of the time that it needs must still end, with the same answer.
void expect_resumable(const Job& job, SolverOptions options = {}, double share = 0.34) {
  const Solution plain = job.solve(options);
  ASSERT_TRUE(plain.outcome.converged);
  const std::vector<double> expected = collect_values(plain.values);

  Checkpoint::Vectors file;
  Impatient watching(job.owned, file, never);
  options.checkpoint = &watching;
  const Solution watched = job.solve(options);
  if (options.method != Method::petsc) {
    EXPECT_EQ(collect_values(watched.values), expected);
    EXPECT_EQ(watched.outcome.work, plain.outcome.work);
  }

  file.clear();
  constexpr int most_runs = 12;
  for (int run = 1; run <= most_runs; ++run) {
    Impatient preempting(job.owned, file, static_cast<int>(share * watching.questions));
    options.checkpoint = &preempting;
    try {
      const Solution resumed = job.solve(options);
      EXPECT_GT(run, 1);
      EXPECT_TRUE(resumed.outcome.converged);
      EXPECT_LT(resumed.outcome.work, plain.outcome.work);
      EXPECT_LE(largest_difference(collect_values(resumed.values), expected),
                plain.outcome.error_bound + resumed.outcome.error_bound);
      return;
    } catch (const Stopped&) {
      continue;
    }
  }
  ADD_FAILURE() << "unfinished after " << most_runs << " runs of " << watching.questions;
}

SmallGraph generated(const char* spec) {
  Model model = generate(Communicator::world(), spec);
  return collect(Graph(model.partition, std::move(model.rows)));
}

Buffer<std::uint8_t> first_state_of(const Partition& partition) {
  Buffer<std::uint8_t> set(partition.owned(), 0);
  if (partition.owns(0)) set[0] = 1;
  return set;
}

Job evaluation(const SmallGraph& graph, Kind kind, double discount = 1) {
  return {distribute(graph).partition().owned(), [=](const SolverOptions& options) {
            const Chain chain(distribute(graph));
            const Partition& partition = chain.transitions().partition();
            const std::vector<double> rewards = random_numbers(graph.states, 0, 1, 1);
            Buffer<std::uint8_t> set;
            if (kind == Kind::until) set = first_state_of(partition);
            if (kind == Kind::reach) {
              set.assign(partition.owned(), 0);
              if (partition.owns(graph.states - 1)) set.back() = 1;
            }
            return evaluate(chain, StateIds::consecutive(partition.first()),
                            owned_part(rewards, partition), {kind, discount, set}, options)
                .solution;
          }};
}

Job distribution(const SmallGraph& graph) {
  return {distribute(graph).partition().owned(), [=](const SolverOptions& options) {
            return stationary(Chain(distribute(graph)), options).solution;
          }};
}

Job optimum(const char* spec, Kind kind, double discount = 1) {
  return {generate(Communicator::world(), spec).partition.owned(),
          [=](const SolverOptions& options) {
            Model model = generate(Communicator::world(), spec);
            const Buffer<std::uint8_t> set =
                kind == Kind::until ? first_state_of(model.partition) : Buffer<std::uint8_t>();
            const Mdp mdp(model.partition, model.choices->offsets, std::move(model.rows));
            const Objective objective{{kind, discount, set},
                                      kind == Kind::until ? Sense::minimize : Sense::maximize,
                                      *model.rewards.front().per_row};
            return optimize(mdp, model.ids, objective, options).solution;
          }};
}

// Two more states, of which the last is the one to reach.
SmallGraph with_two_ends(SmallGraph graph) {
  const Index states = graph.states;
  return joined(std::move(graph), {2, {}}, {{0, states, 0.5}, {states / 2, states + 1, 0.5}});
}

// Each of the classes leads to the one before it, and is small enough for one rank to take.
SmallGraph chain_of_expanders(int count, Index states) {
  SmallGraph graph = expander(states, 0);
  for (int k = 1; k < count; ++k)
    graph = joined(graph, expander(states, k), {{k * states, k * states - 1, 0.1}});
  return graph;
}

TEST(Checkpoint, ResumesEveryMethod) {
  const Job job = evaluation(generated("gen:tandem,n=400"), Kind::total, 0.9);
  for (const auto& [name, options] : all_methods()) {
    if (name.find("tiny") != std::string::npos) continue;
    SCOPED_TRACE(name);
    expect_resumable(job, options, 0.5);
  }
}

TEST(Checkpoint, ResumesMultigrid) {
  expect_resumable(evaluation(shuffled(eddies(100, 100), 1), Kind::total, 0.99999), {}, 0.6);
}

TEST(Checkpoint, ResumesBothSolvesOfPageRank) {
  const SmallGraph graph = with_two_ends(eddies(40, 40));
  expect_resumable({distribute(graph).partition().owned(), [&](const SolverOptions& options) {
                      Chain walk(distribute(graph));
                      const Partition& partition = walk.transitions().partition();
                      const std::vector<double> weights = random_numbers(graph.states, 0, 1, 1);
                      const std::span own = owned_part(weights, partition);
                      return pagerank(std::move(walk),
                                      {0.99, Dangling::uniform, {{own.begin(), own.end()}}},
                                      options);
                    }});
}

TEST(Checkpoint, ResumesValuesWithoutADiscount) {
  const SmallGraph graph = expander(2000, 1);
  expect_resumable(evaluation(graph, Kind::until));
  expect_resumable(evaluation(with_two_ends(graph), Kind::reach));
  expect_resumable(evaluation(graph, Kind::average), {}, 0.5);
}

TEST(Checkpoint, ResumesClassesThatOneRankSolves) {
  SolverOptions options;
  options.tuning.batch_entries = 500;
  const Job job = evaluation(chain_of_expanders(64, 100), Kind::until);
  Checkpoint::Vectors file;
  const auto run = [&] {
    Impatient checkpoint(job.owned, file, never);
    options.checkpoint = &checkpoint;
    Solution solution = job.solve(options);
    checkpoint.answer(Checkpoint::Call::save);
    return solution;
  };
  const Solution first = run();
  const Solution second = run();
  EXPECT_TRUE(file.contains("horizon"));
  EXPECT_TRUE(second.outcome.converged);
  EXPECT_LT(second.outcome.work, first.outcome.work / 3);
  EXPECT_EQ(collect_values(second.values), collect_values(first.values));
}

TEST(Checkpoint, ResumesDistributions) {
  expect_resumable(distribution(expander(2000, 1)), {}, 0.5);
  expect_resumable(distribution(with_two_ends(expander(2000, 1))), {}, 0.5);
}

TEST(Checkpoint, ResumesPolicyIteration) {
  expect_resumable(optimum("gen:inventory,n=300", Kind::total, 0.99), {}, 0.5);
  // A lone rank takes so small a wave in one go.
  if (Communicator::world().size() > 1)
    expect_resumable(optimum("gen:maze,n=2500", Kind::total, 0.999), {}, 0.5);
  expect_resumable(optimum("gen:garnet,n=1000,actions=3,successors=3", Kind::until), {}, 0.5);
  expect_resumable(optimum("gen:garnet,n=1000,actions=3,successors=2", Kind::average), {}, 0.5);
}

TEST(Checkpoint, ResumesTheStickyWalk) {
  const auto walk = [] {
    return generate_sticky_walk(Communicator::world(), "gen:sticky-grid,n=900");
  };
  expect_resumable({walk().transitions.partition().owned(), [&](const SolverOptions& options) {
                      return optimize_stickiness(walk(), 0.99, options).solution;
                    }});
}

TEST(Checkpoint, ProvesNothingByWhatItIsGiven) {
  const SmallGraph graph = expander(24, 1);
  const Job job = evaluation(graph, Kind::average);
  Checkpoint::Vectors file;
  for (const char* name : {"value", "horizon", "waits", "bias", "mean_bias", "flows"}) {
    const std::vector<double> noise = random_numbers(job.owned, -1e3, 1e3, 2);
    file[name].assign(noise.begin(), noise.end());
  }
  Impatient misled(job.owned, file, never);
  SolverOptions options;
  options.tuning = tiny_sizes;
  options.checkpoint = &misled;
  const Solution solution = job.solve(options);
  EXPECT_TRUE(solution.outcome.converged);
  EXPECT_LE(largest_difference(collect_values(solution.values),
                               true_long_run(graph, random_numbers(24, 0, 1, 1)).gain),
            solution.outcome.error_bound);
}

}  // namespace
}  // namespace valuerank::test
