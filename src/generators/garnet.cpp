#include <algorithm>

#include "generators/family.hpp"

namespace valuerank::generators {
namespace {

// Without branches, which random values would mispredict.
template <class T>
void insert_sorted(std::vector<T>& sorted, T value) {
  for (T& element : sorted) {
    const T lesser = std::min(element, value);
    value = std::max(element, value);
    element = lesser;
  }
  sorted.push_back(value);
}

// Floyd's algorithm: every set of `count` states is equally likely.
void draw_distinct(KeyedRandom& random, Index count, Index states, std::vector<Index>& drawn) {
  drawn.clear();
  for (Index last = states - count; last < states; ++last) {
    const Index pick = random.below(last + 1);
    insert_sorted(drawn, std::ranges::count(drawn, pick) == 0 ? pick : last);
  }
}

// The ends of `count` pieces of [0, 1], cut at random. The pieces' lengths sum to 1 exactly.
void draw_cuts(KeyedRandom& random, Index count, std::vector<double>& cuts) {
  cuts.assign(1, 0);
  for (Index k = 1; k < count; ++k) insert_sorted(cuts, random.uniform());
  cuts.push_back(1);
}

ModelSize size(const Settings& settings) {
  const double n = settings.at("n");
  return ModelSize::uniform(n, settings.at("actions"), std::min(settings.at("successors"), n), 1);
}

Model build(const Communicator& communicator, const Settings& settings) {
  const Seed seed(settings);
  const auto successors = static_cast<Index>(std::min(settings.at("successors"), settings.at("n")));
  const auto actions = static_cast<Index>(settings.at("actions"));
  const Partition partition = share_states(communicator, size(settings));
  std::vector<Index> targets;
  std::vector<double> cuts;
  const auto fill_row = [&](Index state, Index action, SparseRows& rows) {
    const Count choice = Count{state} * actions + action;
    KeyedRandom random = seed.random(Purpose::edges, choice);
    draw_distinct(random, successors, partition.states(), targets);
    draw_cuts(random, successors, cuts);
    for (Index k = 0; k < successors; ++k) rows.add(targets[k], cuts[k + 1] - cuts[k]);
    return seed.random(Purpose::reward, choice).uniform();
  };
  return make_mdp(partition, actions, successors, fill_row);
}

}  // namespace

Family garnet_family() {
  return {"garnet",
          "random successors with random probabilities; rewards uniform in [0, 1]",
          {{"successors", Parameter::Kind::whole, 10, 1, 1000, "distinct successors per action"},
           {"actions", Parameter::Kind::whole, 1, 1, 1000, "actions per state; 1 gives a chain"}},
          size,
          build};
}

}  // namespace valuerank::generators
