#include "valuerank/classes/classes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <vector>

#include "support/small_graphs.hpp"
#include "valuerank/base/random.hpp"

namespace valuerank::test {
namespace {

// A graph with a label and the level of each state's class.
struct Solved {
  SmallGraph graph;
  std::vector<Index> label;
  std::vector<Index> level;
};

// Straight from the definitions, by Warshall's transitive closure.
Solved by_closure(const SmallGraph& graph) {
  const Index states = graph.states;
  std::vector<std::bitset<512>> reaches(states);
  for (Index i = 0; i < states; ++i) reaches[i].set(i);
  for (const Edge& edge : graph.edges) reaches[edge.from].set(edge.to);
  for (Index via = 0; via < states; ++via) {
    for (auto& row : reaches) {
      if (row[via]) row |= reaches[via];
    }
  }
  Solved solved{graph, std::vector<Index>(states, 0), std::vector<Index>(states, 0)};
  for (Index i = 0; i < states; ++i) {
    while (reaches[solved.label[i]] != reaches[i]) ++solved.label[i];
  }
  for (bool raised = true; std::exchange(raised, false);) {
    for (const Edge& edge : graph.edges) {
      const Index least = solved.level[edge.to] + (reaches[edge.to][edge.from] ? 0 : 1);
      raised = raised || solved.level[edge.from] < least;
      solved.level[edge.from] = std::max(solved.level[edge.from], least);
    }
  }
  return solved;
}

// For a graph whose classes are runs of `length` states, each leading to the next.
Solved in_a_row(const SmallGraph& graph, Index length) {
  Solved solved{graph, {}, {}};
  for (Index i = 0; i < graph.states; ++i) {
    solved.label.push_back(i / length);
    solved.level.push_back((graph.states - 1 - i) / length);
  }
  return solved;
}

Solved shuffled(const Solved& solved, int seed) {
  Solved result{test::shuffled(solved.graph, seed), solved.label, solved.level};
  const std::vector<Index> ids = shuffled_ids(solved.graph.states, seed);
  for (Index i = 0; i < solved.graph.states; ++i) {
    result.label[ids[i]] = solved.label[i];
    result.level[ids[i]] = solved.level[i];
  }
  return result;
}

SmallGraph both_ways(SmallGraph graph) {
  for (const Edge& edge : std::vector(graph.edges)) graph.edges.push_back({edge.to, edge.from});
  return graph;
}

SmallGraph path(Index states) { return chain_of_cycles(states, 1); }

// Edges of at most `reach` states forwards, and now and then backwards: many classes, in depth.
SmallGraph random_band(Index states, Index reach, double backward_chance, int seed) {
  SmallGraph graph{states, {}};
  KeyedRandom random(seed, 2, 0);
  for (Index k = 0; k < 3 * states; ++k) {
    const Index low = random.below(states);
    const Index high = std::min(low + 1 + random.below(reach), states - 1);
    graph.edges.push_back(random.uniform() < backward_chance ? Edge{high, low} : Edge{low, high});
  }
  return graph;
}

// With nothing gathered, with only a remainder gathered, and with the default.
void expect_found(const Solved& truth) {
  std::map<Index, Index> number;
  std::vector<Index> class_of;
  std::vector<Index> class_size;
  Index recurrent = 0;
  for (Index i = 0; i < truth.graph.states; ++i) {
    const auto [entry, is_new] = number.emplace(truth.label[i], number.size());
    if (is_new) class_size.push_back(0);
    if (is_new && truth.level[i] == 0) ++recurrent;
    class_of.push_back(entry->second);
    ++class_size[entry->second];
  }
  std::vector<Index> size = class_of;
  for (Index& entry : size) entry = class_size[entry];

  const Graph graph = distribute(truth.graph);
  for (const Count bytes : {Count{0}, Count{8} * graph.states(), ClassOptions().gather_bytes}) {
    SCOPED_TRACE(testing::Message() << graph.states() << " states, gathering " << bytes);
    const Classes found = find_classes(graph, {bytes});
    EXPECT_EQ(std::ssize(found.class_of), graph.partition().owned());
    EXPECT_EQ(collect_values(found.class_of), class_of);
    EXPECT_EQ(collect_values(found.level), truth.level);
    EXPECT_EQ(collect_values(found.size), size);
    EXPECT_EQ(found.count, std::ssize(class_size));
    EXPECT_EQ(found.recurrent_count, recurrent);
    EXPECT_EQ(found.largest, std::ranges::max(class_size));
  }
}

TEST(Classes, EmptyRowsAreRecurrentAndLevelsFollowTheLongestPath) {
  expect_found({{6, {{0, 1}, {0, 5}, {1, 3}, {3, 1}, {3, 4}, {4, 4}, {4, 5}}},
                {0, 1, 2, 1, 3, 4},
                {3, 2, 0, 2, 1, 0}});
}

TEST(Classes, MoreRanksThanStates) {
  for (const SmallGraph& graph :
       {SmallGraph{1, {}}, SmallGraph{2, {}}, cycle(1), cycle(2), path(2)}) {
    expect_found(by_closure(graph));
  }
}

TEST(Classes, RandomGraphsMatchTheTransitiveClosure) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    expect_found(by_closure(random_graph(3 + 5 * seed, 1 + seed % 5, seed)));
  }
}

TEST(Classes, DeepRandomGraphsMatchTheTransitiveClosure) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    SmallGraph graph = random_band(500, 2 + seed % 3, 0.1 * (seed % 4), seed);
    for (const Edge& edge : path(graph.states).edges) {
      if (seed % 5 != 0) graph.edges.push_back(edge);
    }
    expect_found(shuffled(by_closure(graph), seed));
  }
}

TEST(Classes, LongAndThinClasses) {
  for (const SmallGraph& graph :
       {cycle(5000), both_ways(path(5000)), torus(50), both_ways(torus(50))}) {
    expect_found(in_a_row(graph, graph.states));
    expect_found(shuffled(in_a_row(graph, graph.states), 1));
  }
}

TEST(Classes, ChainsOfCycles) {
  for (const Index length : {1, 2, 3, 10, 200}) {
    const Solved chain = in_a_row(chain_of_cycles(3000 / length, length), length);
    expect_found(chain);
    expect_found(shuffled(chain, length));
  }
}

// Most edges lead to the end of the path, so the first pivots reach little of it.
TEST(Classes, ALongPathAroundALargeClassWithHubsDownstream) {
  constexpr Index states = 12000;
  constexpr Index core_start = 5000;
  constexpr Index core_end = 7000;
  Solved solved = in_a_row(path(states), 1);
  for (Index i = 0; i < states; ++i) {
    if (i < states - 3) solved.graph.edges.push_back({i, states - 3});
    if (i < core_end)
      solved.level[i] = solved.level[core_end - 1] + std::max<Index>(core_start - i, 0);
    if (i <= core_start || i >= core_end) continue;
    solved.graph.edges.push_back({i, core_start});
    solved.label[i] = core_start;
  }
  solved.graph.edges.push_back({states - 3, states - 1});
  expect_found(solved);
}

TEST(Classes, APathWithShortcutsFromItsStartAndToItsEnd) {
  SmallGraph graph = path(3000);
  for (Index i = 1; i < graph.states; ++i) {
    graph.edges.push_back({0, i});
    graph.edges.push_back({i, graph.states - 1});
  }
  expect_found(shuffled(in_a_row(graph, 1), 1));
}

// Large enough that one row's messages take several batches.
TEST(Classes, Stars) {
  constexpr Index states = 60000;
  SmallGraph outwards{states, {}};
  SmallGraph inwards{states, {}};
  for (Index leaf = 1; leaf < states; ++leaf) {
    outwards.edges.push_back({0, leaf});
    inwards.edges.push_back({leaf, 0});
  }
  const std::vector<Index> apart = shuffled_ids(states, 1);
  std::vector<Index> level(states, 0);
  level[0] = 1;
  expect_found({outwards, apart, level});
  for (Index& entry : level) entry = 1 - entry;
  expect_found({inwards, apart, level});
  expect_found(in_a_row(both_ways(outwards), states));
}

}  // namespace
}  // namespace valuerank::test
