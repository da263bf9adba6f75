#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "valuerank/parallel/transfers.hpp"

namespace valuerank {

/// The plan for rounds of messages that recur, each with at most one from a rank to another.
///
/// Where nearly all pairs of ranks exchange short messages, their number would outweigh all other
/// work. The ranks then stand in a square, and a message goes along its sender's row and then along
/// its receiver's column, bundled with the others on its way. A rank so sends about 2√ranks bundles
/// in a round, with twice the bytes.
class Relay {
 public:
  struct Message {
    int round, from, to;
    Count bytes;
  };
  enum class Use { where_faster, always };

  /// Collective. `sent` are this rank's messages in all rounds.
  Relay(const Communicator& communicator, int rounds, std::span<const Message> sent,
        Use use = Use::where_faster);

 private:
  friend class Round;

  /// The rank that passes a message on.
  [[nodiscard]] int via(int from, int to) const;
  [[nodiscard]] bool is_faster(int rounds, std::span<const Message> sent) const;

  Communicator communicator_;
  int side_;
  /// By round, what this rank passes on, by ascending sender. Empty where messages go directly.
  std::vector<std::vector<Message>> in_transit_;
};

/// One round of a Relay in flight. Every rank names its messages, both ways by ascending rank, and
/// calls `dispatch` and `await`. Their memory must stay in place until `finish` returns.
class Round {
 public:
  /// Round k takes the tags `first_tag` + 2k and the next.
  Round(const Relay& relay, int round, int first_tag);

  void receive(std::span<std::byte> bytes, int rank);
  void send(std::span<const std::byte> bytes, int rank);
  /// After the last `send`.
  void dispatch();
  /// Lets MPI move data without blocking.
  void progress() { arrivals_.progress(); }
  /// Waits for what this rank receives, which may take other ranks to call this too.
  void await();
  /// Waits for what it sends.
  void finish();

 private:
  template <class Byte>
  struct Piece {
    int rank;
    std::span<Byte> bytes;
  };

  [[nodiscard]] bool direct() const { return relay_.in_transit_.empty(); }

  const Relay& relay_;
  int round_;
  Transfers arrivals_, departures_, second_leg_;
  std::vector<Piece<std::byte>> incoming_;
  std::vector<Piece<const std::byte>> outgoing_;
  ByRank<std::byte> sent_, in_transit_;
};

}  // namespace valuerank
