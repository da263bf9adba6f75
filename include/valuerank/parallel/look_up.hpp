#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "valuerank/parallel/partition.hpp"

namespace valuerank {

/// The slots in a cache of recent nodes or edges. Such caches keep the owner of a giant class from
/// hearing of each of its states.
constexpr std::size_t recent_slots = 1024;

/// The most items that one rank sends another at a time, so that no rank is flooded.
inline std::size_t batch_size(const Communicator& communicator) {
  return std::max((1 << 15) / communicator.size(), 256);
}

/// Collective. Sends `boxes[r]` to each rank r, and empties it.
template <class T>
ByRank<T> send_boxes(const Communicator& communicator, std::vector<Buffer<T>>& boxes) {
  ByRank<T> outgoing{{}, std::vector<Count>(boxes.size() + 1, 0)};
  for (std::size_t r = 0; r < boxes.size(); ++r) {
    outgoing.offsets[r + 1] = outgoing.offsets[r] + static_cast<Count>(boxes[r].size());
  }
  outgoing.items.resize(outgoing.offsets.back());
  for (std::size_t r = 0; r < boxes.size(); ++r) {
    std::ranges::copy(boxes[r], outgoing.items.begin() + outgoing.offsets[r]);
    boxes[r].clear();
  }
  return communicator.exchange(outgoing);
}

/// Collective. Calls `use(k, answer)` for k = 0, 1, ..., with what `answer_for(owned node)` gives
/// at the owner of `nodes[k]`. `use` may overwrite `nodes` up to k.
template <class AnswerFor, class Use>
void look_up(const Partition& partition, std::span<const Index> nodes, AnswerFor answer_for,
             Use use) {
  struct Ticket {
    Index node = -1;
    int owner = 0;
    int place = 0;
  };
  const Communicator& communicator = partition.communicator();
  const std::size_t batch = batch_size(communicator);
  const Index first = partition.first();
  std::vector<Buffer<Index>> questions(communicator.size());
  std::vector<Ticket> tickets;
  for (std::size_t done = 0; communicator.any(done < nodes.size()); tickets.clear()) {
    std::array<Ticket, recent_slots> recent{};
    for (const Index node :
         nodes.subspan(done, std::min(nodes.size() - done, batch * questions.size()))) {
      Ticket& ticket = recent[node % recent_slots];
      if (ticket.node != node) {
        const int owner = partition.owner(node);
        if (questions[owner].size() == batch) break;
        ticket = {node, owner, static_cast<int>(questions[owner].size())};
        questions[owner].push_back(node);
      }
      tickets.push_back(ticket);
    }
    const ByRank<Index> asked = send_boxes(communicator, questions);
    using Answer = decltype(answer_for(first));
    Buffer<Answer> given(asked.items.size());
    std::ranges::transform(asked.items, given.begin(),
                           [&](Index node) { return answer_for(node - first); });
    const ByRank<Answer> answers = communicator.exchange<Answer>(given, asked.offsets);
    for (const Ticket& ticket : tickets) {
      use(done++, answers.items[answers.offsets[ticket.owner] + ticket.place]);
    }
  }
}

}  // namespace valuerank
