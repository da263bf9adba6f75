#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "valuerank/parallel/partition.hpp"

namespace valuerank::scc {

/// In place of a node.
constexpr Index none = -1;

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

/// What a rank has left to do after a round of mail.
enum class Backlog { nothing, replies, overflow };

/// Carries values to nodes in bounded memory, and calls `receive(owned node, value)` at the owner.
/// A rank whose box fills up joins a round at once, so from the first `post` until a round ends
/// with no backlog, the ranks must not communicate otherwise. `receive` must not post.
template <class Value, class Receive>
class Mail {
 public:
  Mail(const Partition& partition, Receive receive)
      : partition_(partition),
        communicator_(partition.communicator()),
        receive_(std::move(receive)),
        batch_(batch_size(communicator_)),
        boxes_(communicator_.size()) {}

  void post(Index node, Value value) {
    const int owner = partition_.owner(node);
    boxes_[owner].push_back({node - partition_.start_of(owner), value});
    if (boxes_[owner].size() < batch_) return;
    if (owner == communicator_.rank()) return deliver_own();
    round([] { return Backlog::overflow; });
  }

  /// Delivers what this rank has posted to itself.
  void deliver_own() {
    Buffer<Letter>& box = boxes_[communicator_.rank()];
    deliver(box);
    box.clear();
  }

  /// Collective. Delivers all that is posted, then returns the greatest `backlog()` of any rank.
  template <class Report>
  Backlog round(Report backlog) {
    deliver_own();
    deliver(send_boxes(communicator_, boxes_).items);
    return static_cast<Backlog>(communicator_.max(static_cast<int>(backlog())));
  }

  /// Collective. Receives until every rank has finished posting.
  void finish() {
    while (round([] { return Backlog::nothing; }) != Backlog::nothing) {
    }
  }

 private:
  struct Letter {
    Index node;
    Value value;
  };

  void deliver(const Buffer<Letter>& letters) {
    for (const Letter& letter : letters) receive_(letter.node, letter.value);
  }

  const Partition& partition_;
  Communicator communicator_;
  Receive receive_;
  std::size_t batch_;
  std::vector<Buffer<Letter>> boxes_;
};

template <class Value, class Receive>
Mail<Value, Receive> make_mail(const Partition& partition, Receive receive) {
  return {partition, std::move(receive)};
}

/// Collective. Calls `use(k, answer)` for k = 0, 1, ..., with what `answer_for(owned node)` gives
/// at the owner of `nodes[k]`. `use` may overwrite `nodes` up to k.
template <class AnswerFor, class Use>
void look_up(const Partition& partition, std::span<const Index> nodes, AnswerFor answer_for,
             Use use) {
  struct Ticket {
    Index node = none;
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

/// Collective. Replaces each of `nodes` by its entry in `table`, which has one per owned node.
inline void translate(const Partition& partition, std::span<const Index> table,
                      std::span<Index> nodes) {
  look_up(
      partition, nodes, [&](Index node) { return table[node]; },
      [&](std::size_t k, Index entry) { nodes[k] = entry; });
}

}  // namespace valuerank::scc
