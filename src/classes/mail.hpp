#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "valuerank/parallel/look_up.hpp"
#include "valuerank/parallel/partition.hpp"

namespace valuerank::scc {

/// In place of a node.
constexpr Index none = -1;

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

/// Collective. Replaces each of `nodes` by its entry in `table`, which has one per owned node.
inline void translate(const Partition& partition, std::span<const Index> table,
                      std::span<Index> nodes) {
  look_up(
      partition, nodes, [&](Index node) { return table[node]; },
      [&](std::size_t k, Index entry) { nodes[k] = entry; });
}

}  // namespace valuerank::scc
