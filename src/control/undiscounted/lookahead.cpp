#include "control/undiscounted/lookahead.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "control/criteria.hpp"
#include "control/structure/attractors.hpp"
#include "pagerank/kept.hpp"

namespace valuerank::undiscounted {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The nodes that await a backup, first come first served, each at most once.
class Agenda {
 public:
  explicit Agenda(const Stopping& task) : task_(task), waiting_(task.nodes, 0) {}

  void add(Index node) {
    if (node < Quotient::ends || waiting_[node] != 0) return;
    waiting_[node] = 1;
    next_.push_back(node);
  }
  void add_predecessors(Index place) {
    for (const Index row : task_.graph.rows_into(place)) add(task_.graph.state_of(row));
  }

  // Collective. Calls `back_up(node)`, which says whether the node's value has changed, until none
  // waits or about `budget` entries are read on all ranks. Returns that number.
  template <class BackUp>
  Count run(std::span<double> values, double budget, BackUp back_up) {
    // So that a few nodes on different ranks cannot spend the budget on messages.
    constexpr Count round_cost = 32;
    Count spent = 0;
    for (Count rounds = 0; static_cast<double>(spent + rounds * round_cost) < budget; ++rounds) {
      std::array<Count, 2> totals{work_alone(back_up), 0};
      for (const Index place : task_.graph.announce(changed_, values)) add_predecessors(place);
      changed_.clear();
      totals[1] = std::ssize(next_);
      task_.communicator().sum_each<Count>(totals);
      spent += totals[0];
      if (totals[1] == 0) break;
    }
    return spent;
  }

 private:
  // At most one backup per owned node, so that the other ranks' values do not grow stale.
  template <class BackUp>
  Count work_alone(BackUp& back_up) {
    const auto entries_before = [&](Index node) {
      const Index row = task_.first_rows[node];
      return Count{task_.split.local.offsets[row]} + task_.split.remote.offsets[row];
    };
    Count entries = 0;
    for (Count backups = 0; !next_.empty() && backups + std::ssize(next_) <= task_.nodes;) {
      current_.swap(next_);
      next_.clear();
      backups += std::ssize(current_);
      for (const Index node : current_) {
        waiting_[node] = 0;
        entries += entries_before(node + 1) - entries_before(node);
        if (!back_up(node)) continue;
        changed_.push_back(node);
        add_predecessors(node);
      }
    }
    return entries;
  }

  const Stopping& task_;
  Marks waiting_;
  Buffer<Index> current_, next_, changed_;
};

}  // namespace

FirstPolicy first_policy(const Stopping& task) {
  FirstPolicy first{{task.first_rows.begin(), task.first_rows.end() - 1}, {}};
  Buffer<double> costs(task.nodes + task.mdp().choices().halo().ghost_count(), infinity);
  Agenda agenda(task);
  for (const Index end : {Quotient::blank, Quotient::prize}) {
    costs[end] = 0;
    agenda.add_predecessors(end);
  }
  // A move to a node that has no cost yet counts as staying put.
  agenda.run(costs, infinity, [&](Index node) {
    if (costs[node] < infinity) return false;
    for (Index row = task.first_rows[node]; row < task.first_rows[node + 1]; ++row) {
      double sum = 1 + std::max(-task.rewards[row], 0.0);
      double onward = 0;
      for_each_move(task.split, task.nodes, row, [&](Index place, double chance) {
        if (costs[place] == infinity) return;
        sum += chance * costs[place];
        onward += chance;
      });
      const double cost = onward > 0 ? std::min(sum / onward, 1e300) : infinity;
      if (cost >= costs[node]) continue;
      costs[node] = cost;
      first.policy[node] = row;
    }
    first.order.push_back(node);
    return true;
  });
  return first;
}

Buffer<Index> quickest_policy(const Stopping& task) {
  const Graph& choices = task.mdp().choices();
  const double horizon = std::clamp(100.0 * choices.states(), 1e4, 1e8);
  const Marks ends = task.ends();
  const Buffer<double> steps(task.graph.rows(), 1);
  const Scope scope(task.options.checkpoint, "quickest");
  Optimum quickest = optimize_discounted(
      task.mdp(), {{Criterion::Kind::until, 1 - 1 / horizon, ends}, Sense::minimize, steps},
      task.meter.options_for(choices, automatic_like(task.options), 0.1 / horizon), {});
  task.meter.charge(choices, quickest.solution.outcome);
  return std::move(quickest.policy);
}

void look_ahead(const Stopping& task, const Lookahead& settings, std::span<const Index> order,
                std::span<double> values, std::span<Index> policy) {
  constexpr int short_rounds = 5;
  const int stints = 1 << std::clamp(settings.round - short_rounds, 0, 20);
  // What is not passed on is lost to the news, so less may be lost on a longer way.
  const double least_change =
      std::max(settings.least_change / stints / stints, settings.least_gain / 2);
  bool switched = true;
  const auto back_up = [&](Index node) {
    double best = -infinity;
    double kept = 0;
    Index best_row = policy[node];
    for (Index row = task.first_rows[node]; row < task.first_rows[node + 1]; ++row) {
      double value = settings.rewards[row];
      for_each_move(task.split, task.nodes, row,
                    [&](Index place, double chance) { value += chance * values[place]; });
      if (row == policy[node]) kept = value;
      if (value <= best) continue;
      best = value;
      best_row = row;
    }
    const double scale = settings.scales.empty() ? task.scale(kept, 1) : settings.scales[node];
    if (best - kept > settings.least_gain * scale) {
      policy[node] = best_row;
      kept = best;
      switched = true;
    }
    if (!(std::abs(kept - values[node]) > least_change * scale)) return false;
    values[node] = kept;
    return true;
  };
  Agenda agenda(task);
  for (const Index node : order) agenda.add(node);
  // A stint costs about as much as an evaluation. Its last round may take a pass more.
  const auto pass = static_cast<double>(task.pass());

  for (int stint = 0; stint < stints && task.communicator().any(switched); ++stint) {
    switched = false;
    task.meter.add(
        agenda.run(values, std::min(12 * pass, task.meter.entries_left() - pass), back_up));
  }
}

bool make_proper(const Stopping& task, std::span<const Index> proper, std::span<Index> policy) {
  Marks taken(task.graph.rows(), 0);
  for (const Index row : policy) taken[row] = 1;
  Marks ending = task.ends();
  attract(task.graph, taken, ending, policy);
  for (Index i = 0; i < task.nodes; ++i) {
    if (ending[i] == 0) policy[i] = proper[i];
  }
  return !task.communicator().any(std::ranges::count(ending, 0) > 0);
}

}  // namespace valuerank::undiscounted
