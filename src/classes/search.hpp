#pragma once

#include <limits>
#include <optional>

#include "classes/digraph.hpp"

namespace valuerank::scc {

/// As a limit on rounds.
constexpr Count unlimited = std::numeric_limits<Count>::max();

/// Collective. Each owned node in `active` sends `message(node)` along its edges, and a node for
/// which `receive(node, message)` is true becomes active in turn. A rank runs out of work of its
/// own before it communicates, so a round is spent only where a path changes ranks. Gives up, and
/// returns false, after `most_rounds` of those.
template <class Message, class Receive>
bool spread(const Digraph& graph, Buffer<Index> active, Count most_rounds, Message message,
            Receive receive) {
  auto mail = make_mail<Index>(graph.partition, [&](Index node, Index value) {
    if (receive(node, value)) active.push_back(node);
  });
  Buffer<Index> sending;
  for (Count rounds = 0; rounds < most_rounds;) {
    while (!active.empty()) {
      sending.swap(active);
      for (const Index node : sending) {
        const Index value = message(node);
        for (const Index target : graph.targets_of(node)) mail.post(target, value);
      }
      sending.clear();
      mail.deliver_own();
    }
    const Backlog backlog =
        mail.round([&] { return active.empty() ? Backlog::nothing : Backlog::replies; });
    if (backlog == Backlog::nothing) return true;
    // Every rank is here unless one has overflowed, so all count alike.
    if (backlog == Backlog::replies) ++rounds;
  }
  return false;
}

/// Collective. The length of the longest path that ends at each owned node, or `none` where a cycle
/// leads to it. Empty if the rounds run out.
std::optional<Buffer<Index>> depths(const Digraph& graph, Count most_rounds);

}  // namespace valuerank::scc
