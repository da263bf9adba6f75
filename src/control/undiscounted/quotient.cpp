#include "control/undiscounted/quotient.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "control/structure/attractors.hpp"
#include "evaluation/class_step.hpp"
#include "valuerank/parallel/deliver.hpp"

namespace valuerank::undiscounted {
namespace {

constexpr Index none = MaximalEndComponents::none;

}  // namespace

class Quotient::Builder {
 public:
  Builder(Quotient& quotient, std::span<const double> rewards)
      : quotient_(quotient),
        graph_(quotient.graph_),
        open_(quotient.open_),
        states_(graph_.mdp().partition()),
        rewards_(rewards) {}

  void build() {
    const Communicator& communicator = states_.communicator();
    Index owned = 0;
    communicator.agree([&] { owned = find_homes(); });
    const Partition nodes = Partition::from_owned(communicator, owned);
    first_ = nodes.first();
    find_nodes();
    link_hubs(nodes);
    communicator.agree([&] { add_all_rows(owned); });
    quotient_.mdp_.emplace(nodes, std::move(first_rows_), std::move(rows_));
  }

 private:
  struct Link {
    Index state;  // The leader's node.
    Index hub;
    auto operator<=>(const Link&) const = default;
  };

  [[nodiscard]] Index leader(Index i) const {
    return open_.free.leader[i] == none ? states_.first() + i : open_.free.leader[i];
  }

  // A leader is the first of its component, so it is its rank's hub. Returns the number of nodes.
  Index find_homes() {
    Buffer<Index>& home_of = quotient_.home_of_;
    home_of.assign(graph_.states(), none);
    std::unordered_map<Index, Index> hub_of;
    Index nodes = ends;
    for (Index i = 0; i < graph_.states(); ++i) {
      if (open_.states[i] == 0) continue;
      if (leader(i) == states_.first() + i) {
        home_of[i] = nodes++;
      } else if (states_.owns(leader(i))) {
        home_of[i] = home_of[leader(i) - states_.first()];
      } else {
        const auto [hub, added] = hub_of.try_emplace(leader(i), nodes);
        home_of[i] = hub->second;
        if (!added) continue;
        founders_.push_back(i);
        ++nodes;
      }
    }
    return nodes;
  }

  void find_nodes() {
    Buffer<Index>& node_of = quotient_.node_of_;
    node_of.resize(graph_.states());
    for (Index i = 0; i < graph_.states(); ++i) node_of[i] = leader(i);
    const auto node_of_leader = [&](Index i) {
      if (open_.states[i] != 0) return first_ + quotient_.home_of_[i];
      return open_.prized[i] != 0 ? -1 - prize : -1 - blank;
    };
    look_up(states_, node_of, node_of_leader, [&](std::size_t i, Index node) {
      node_of[i] = open_.states[i] != 0 ? node : node_of_leader(static_cast<Index>(i));
    });
    // Every rank has ends of its own.
    node_at_ = by_place<Index>(graph_.mdp(), node_of);
    for (Index& node : node_at_) node = node < 0 ? first_ - 1 - node : node;
  }

  // Whether a row is allowed and may leave its state's node. No other helps: it earns nothing, or
  // loses for ever.
  [[nodiscard]] bool leaves(Index row) const {
    const Index state = graph_.state_of(row);
    if (open_.states[state] == 0 || open_.allowed[row] == 0) return false;
    bool moves = false;
    for_each_move(split_, graph_.states(), row, [&](Index place, double /*chance*/) {
      moves |= node_at_[place] != node_at_[state];
    });
    return moves;
  }

  void link_hubs(const Partition& nodes) {
    first_ways_.assign(nodes.owned() + std::size_t{1}, 0);
    Marks kept(graph_.rows());
    const auto home = [&](Index row) { return quotient_.home_of_[graph_.state_of(row)]; };
    for (Index row = 0; row < graph_.rows(); ++row) {
      kept[row] = leaves(row) ? 1 : 0;
      if (kept[row] != 0) ++first_ways_[home(row)];
    }
    Buffer<Link> links;
    for (const Index i : founders_) {
      const Index hub = quotient_.home_of_[i];
      if (first_ways_[hub] > 0) links.push_back({node_at_[i], first_ + hub});
    }
    deliver<Link>(nodes, links, [&](const Link& link) { links_.push_back(link); });
    std::ranges::sort(links_);

    std::partial_sum(first_ways_.begin(), first_ways_.end(), first_ways_.begin());
    ways_.resize(first_ways_.back());
    for (Index row = graph_.rows() - 1; row >= 0; --row) {
      if (kept[row] != 0) ways_[--first_ways_[home(row)]] = row;
    }
  }

  void end_row(Index origin, double reward) {
    rows_.end_row();
    quotient_.origin_.push_back(origin);
    quotient_.rewards_.push_back(reward);
  }

  void add_jump(Index row) {
    const Index own = node_at_[graph_.state_of(row)];
    long double rate = 0;
    for_each_move(split_, graph_.states(), row, [&](Index place, double chance) {
      if (node_at_[place] == own) return;
      rows_.add(node_at_[place], chance);
      rate += chance;
    });
    // A policy with so large a reward is refused, but it need not be the best.
    constexpr long double limit = 2 * largest_value;
    const long double reward = rewards_.empty() ? 0 : rewards_[row] / rate;
    end_row(row, static_cast<double>(std::clamp(reward, -limit, limit)));
  }

  void add_all_rows(Index owned) {
    Buffer<double> staying(owned, std::numeric_limits<double>::quiet_NaN());
    for (Index i = 0; i < std::ssize(open_.staying); ++i) {
      if (open_.states[i] != 0 && leader(i) == states_.first() + i) {
        staying[quotient_.home_of_[i]] = open_.staying[i];
      }
    }
    const auto most_added = static_cast<Index>(owned + links_.size());
    rows_.reserve(first_ways_.back() + most_added, split_.entries() + most_added);
    auto link = links_.begin();
    first_rows_.push_back(0);
    for (Index node = 0; node < owned; ++node) {
      for (Index k = first_ways_[node]; k < first_ways_[node + 1]; ++k) add_jump(ways_[k]);
      for (; link != links_.end() && link->state == first_ + node; ++link) {
        rows_.add(link->hub, 1);
        end_row(to_hub, 0);
      }
      const bool stays = !std::isnan(staying[node]);
      // A hub without a way out has no link to it, so it does not matter where it leads.
      if (stays || rows_.rows() == first_rows_.back()) {
        if (node >= ends) rows_.add(first_ + blank, 1);
        end_row(stay, stays ? staying[node] : 0);
      }
      first_rows_.push_back(rows_.rows());
    }
  }

  Quotient& quotient_;
  const Predecessors& graph_;
  const OpenPart& open_;
  const Partition& states_;
  SplitRows split_ = graph_.mdp().choices().rows();
  std::span<const double> rewards_;
  Index first_ = 0;
  Buffer<Index> founders_;  // A state for each hub whose leader is on another rank.
  Buffer<Index> node_at_;   // By place.
  Buffer<Link> links_;
  Buffer<Index> first_ways_, ways_;  // The original rows of each node.
  Buffer<Index> first_rows_;
  SparseRows rows_;
};

Quotient::Quotient(const Predecessors& graph, const OpenPart& open, std::span<const double> rewards)
    : graph_(graph), open_(open) {
  Builder(*this, rewards).build();
}

// Collective. Calls `use(i, answer_for(its node))` for each open state i.
template <class AnswerFor, class Use>
void Quotient::ask_nodes(AnswerFor answer_for, Use use) const {
  Buffer<Index> nodes = node_of_;
  for (Index& node : nodes) node = node < 0 ? mdp().partition().first() : node;
  look_up(mdp().partition(), nodes, answer_for, [&](std::size_t i, auto answer) {
    if (open_.states[i] != 0) use(i, answer);
  });
}

Buffer<Index> Quotient::first_states() const {
  Buffer<Index> states(mdp().partition().owned(), -1);
  for (Index i = graph_.states() - 1; i >= 0; --i) {
    if (home_of_[i] != none) states[home_of_[i]] = i;
  }
  return states;
}

Buffer<double> Quotient::project_values(std::span<const double> values) const {
  Buffer<double> projected(mdp().partition().owned(), 0);
  for (Index i = 0; i < graph_.states(); ++i) {
    if (home_of_[i] != none) projected[home_of_[i]] = values[i];
  }
  return projected;
}

void Quotient::project_policy(std::span<const Index> policy, std::span<Index> node_policy) const {
  for (Index row = 0; row < std::ssize(origin_); ++row) {
    if (origin_[row] < 0) continue;
    const Index state = graph_.state_of(origin_[row]);
    if (policy[state] == origin_[row]) node_policy[home_of_[state]] = row;
  }
}

void Quotient::lift_values(std::span<const double> node_values, std::span<double> values) const {
  ask_nodes([&](Index node) { return node_values[node]; },
            [&](std::size_t i, double value) { values[i] = value; });
}

void Quotient::lift_policy(std::span<const Index> node_policy, std::span<Index> policy) const {
  for (Index row = 0; row < graph_.rows(); ++row) {
    const Index state = graph_.state_of(row);
    if (open_.states[state] != 0 && open_.free.inside[row] != 0) policy[state] = row;
  }
  const Index first = mdp().partition().first();
  const auto chosen_hub = [&](Index node) {
    const Index row = node_policy[node];
    Index hub = origin_[row] == stay ? none : first + node;
    if (origin_[row] == to_hub) {
      mdp().choices().for_each_entry(row, [&](Index to, double /*chance*/) { hub = to; });
    }
    return hub;
  };
  Marks decided = complement(open_.states);
  ask_nodes(chosen_hub, [&](std::size_t i, Index hub) {
    if (hub != first + home_of_[i]) return;
    const Index row = origin_[node_policy[home_of_[i]]];
    if (graph_.state_of(row) != static_cast<Index>(i)) return;
    policy[i] = row;
    decided[i] = 1;
  });
  attract(graph_, open_.free.inside, decided, policy);
}

}  // namespace valuerank::undiscounted
