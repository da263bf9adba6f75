#include "valuerank/parallel/relay.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace valuerank {
namespace {

using Bundles = ByRank<std::byte>;

// Room for the pieces, which have the sizes `bytes_of` gives, grouped by their `rank_of`.
template <class Pieces, class RankOf, class BytesOf>
Bundles room_for(int ranks, const Pieces& pieces, RankOf rank_of, BytesOf bytes_of) {
  Bundles bundles{{}, std::vector<Count>(ranks + 1, 0)};
  for (const auto& piece : pieces) {
    bundles.offsets[std::invoke(rank_of, piece) + 1] += std::invoke(bytes_of, piece);
  }
  std::inclusive_scan(bundles.offsets.begin(), bundles.offsets.end(), bundles.offsets.begin());
  bundles.items.resize(bundles.offsets.back());
  return bundles;
}

template <class Piece>
Bundles room_for(int ranks, const std::vector<Piece>& pieces) {
  return room_for(ranks, pieces, &Piece::rank,
                  [](const Piece& piece) { return std::ssize(piece.bytes); });
}

template <class Piece>
Bundles send_bundled(int ranks, const std::vector<Piece>& pieces, Transfers& transfers) {
  Bundles bundles = room_for(ranks, pieces);
  std::vector<Count> next = bundles.offsets;
  for (const Piece& piece : pieces) {
    std::ranges::copy(piece.bytes, bundles.items.begin() + next[piece.rank]);
    next[piece.rank] += std::ssize(piece.bytes);
  }
  for (int r = 0; r < ranks; ++r) transfers.send(bundles.of(r), r);
  return bundles;
}

void receive_into(Bundles& bundles, Transfers& transfers) {
  for (int r = 0; r + 1 < std::ssize(bundles.offsets); ++r) {
    transfers.receive(std::span(bundles.items).subspan(bundles.offsets[r], bundles.of(r).size()),
                      r);
  }
}

}  // namespace

Relay::Relay(const Communicator& communicator, int rounds, std::span<const Message> sent, Use use)
    : communicator_(communicator),
      side_(static_cast<int>(std::ceil(std::sqrt(communicator.size())))) {
  if (use == Use::where_faster && !is_faster(rounds, sent)) return;
  in_transit_.resize(rounds);
  const ByRank<Message> passing = communicator.route<Message>(
      sent, [&](const Message& message) { return via(message.from, message.to); });
  for (const Message& message : passing.items) in_transit_[message.round].push_back(message);
}

int Relay::via(int from, int to) const {
  const int corner = from / side_ * side_ + to % side_;
  return corner < communicator_.size() ? corner : corner - side_;  // The last row may be short.
}

bool Relay::is_faster(int rounds, std::span<const Message> sent) const {
  // The time that a message takes beyond its bytes: 2 µs at 1 GB/s, or less of both within a node.
  constexpr Count bytes_per_message = 2048;
  // A bundle counts double, for its copies and for the wait between the two legs.
  const int bundle_costs = 2 * 2 * (side_ - 1);
  if (communicator_.size() - 1 <= bundle_costs) return false;
  Count gain = (std::ssize(sent) - Count{rounds} * bundle_costs) * bytes_per_message;
  for (const Message& message : sent) gain -= message.bytes;
  return communicator_.sum(gain) > 0;
}

Round::Round(const Relay& relay, int round, int first_tag)
    : relay_(relay),
      round_(round),
      arrivals_(relay.communicator_, first_tag + 2 * round),
      departures_(arrivals_),
      second_leg_(relay.communicator_, first_tag + 2 * round + 1) {}

void Round::receive(std::span<std::byte> bytes, int rank) {
  if (direct()) return arrivals_.receive(bytes, rank);
  incoming_.push_back({relay_.via(rank, relay_.communicator_.rank()), bytes});
}

void Round::send(std::span<const std::byte> bytes, int rank) {
  if (direct()) return departures_.send(bytes, rank);
  outgoing_.push_back({relay_.via(relay_.communicator_.rank(), rank), bytes});
}

void Round::dispatch() {
  if (direct()) return;
  const int ranks = relay_.communicator_.size();
  in_transit_ =
      room_for(ranks, relay_.in_transit_[round_], &Relay::Message::from, &Relay::Message::bytes);
  receive_into(in_transit_, arrivals_);
  sent_ = send_bundled(ranks, outgoing_, departures_);
}

void Round::await() {
  arrivals_.wait();
  if (direct()) return;
  const int ranks = relay_.communicator_.size();
  Bundles received = room_for(ranks, incoming_);
  receive_into(received, second_leg_);
  outgoing_.clear();
  const std::byte* next = in_transit_.items.data();
  for (const Relay::Message& message : relay_.in_transit_[round_]) {
    outgoing_.push_back({message.to, {next, next + message.bytes}});
    next += message.bytes;
  }
  const Bundles passed_on = send_bundled(ranks, outgoing_, second_leg_);
  second_leg_.wait();

  std::vector<Count> places = received.offsets;
  for (const auto& [rank, bytes] : incoming_) {
    std::copy_n(received.items.begin() + places[rank], bytes.size(), bytes.begin());
    places[rank] += std::ssize(bytes);
  }
  departures_.wait();
  sent_ = {};
  in_transit_ = {};
}

void Round::finish() { departures_.wait(); }

}  // namespace valuerank
