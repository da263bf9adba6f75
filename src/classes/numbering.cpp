#include "classes/numbering.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "classes/mail.hpp"

namespace valuerank::scc {
namespace {

struct Members {
  Index first;
  Index count;
};

// Collective. The states of each owned node.
Buffer<Members> count_members(const Partition& states, std::span<const Index> node_of,
                              const Partition& nodes) {
  Buffer<Members> members(nodes.owned(), {std::numeric_limits<Index>::max(), 0});
  auto mail = make_mail<Members>(nodes, [&](Index node, Members more) {
    members[node] = {std::min(members[node].first, more.first), members[node].count + more.count};
  });
  struct Tally {
    Index node = none;
    Members members{};
  };
  const auto send = [&](const Tally& tally) {
    if (tally.node != none) mail.post(tally.node, tally.members);
  };
  std::array<Tally, recent_slots> recent{};
  Index state = states.first();
  for (const Index node : node_of) {
    Tally& tally = recent[node % recent_slots];
    if (tally.node != node) send(std::exchange(tally, {node, {state, 0}}));
    ++tally.members.count;
    ++state;
  }
  std::ranges::for_each(recent, send);
  mail.finish();
  return members;
}

}  // namespace

Partition number_leaders(const Partition& partition, std::span<Index> leaders) {
  const Index first = partition.first();
  Buffer<Index> number(leaders.size());
  Index count = 0;
  for (Index node = 0; node < partition.owned(); ++node) {
    number[node] = count;
    count += leaders[node] == first + node ? 1 : 0;
  }
  Partition numbers = Partition::from_owned(partition.communicator(), count);
  for (Index& own : number) own += numbers.first();
  translate(partition, number, leaders);
  return numbers;
}

Classes number_classes(LocalClasses found) {
  const std::size_t states = found.class_of.size();
  Classes result{std::move(found.class_of), Buffer<Index>(states), Buffer<Index>(states)};
  Buffer<Index> number(found.count(), none);
  for (std::size_t state = 0; state < states; ++state) {
    const Index own = result.class_of[state];
    const auto [level, size] = found.classes[own];
    if (number[own] == none) {
      number[own] = result.count++;
      result.recurrent_count += level == 0 ? 1 : 0;
      result.largest = std::max(result.largest, size);
    }
    result.class_of[state] = number[own];
    result.level[state] = level;
    result.size[state] = size;
  }
  return result;
}

Classes number_classes(const Partition& states, std::span<const Index> node_of,
                       const Partition& nodes, std::span<const Index> levels) {
  const Communicator& communicator = states.communicator();
  const Buffer<Members> members = count_members(states, node_of, nodes);
  const Index owned = states.owned();
  Classes result{Buffer<Index>(owned), Buffer<Index>(owned), Buffer<Index>(owned)};
  struct Facts {
    Members members;
    Index level;
  };
  look_up(
      nodes, node_of,
      [&](Index node) {
        return Facts{members[node], levels[node]};
      },
      [&](std::size_t state, const Facts& facts) {
        result.class_of[state] = facts.members.first;
        result.level[state] = facts.level;
        result.size[state] = facts.members.count;
        result.largest = std::max(result.largest, facts.members.count);
      });
  result.count = number_leaders(states, result.class_of).states();
  result.recurrent_count = communicator.sum(static_cast<Index>(std::ranges::count(levels, 0)));
  result.largest = communicator.max(result.largest);
  return result;
}

}  // namespace valuerank::scc
