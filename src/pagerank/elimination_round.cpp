#include "pagerank/elimination_round.hpp"

#include <algorithm>
#include <bit>

namespace valuerank {
namespace {

using Link = LinkRows::Link;

// Turns the links' states into places, and returns the ghosts.
Buffer<Index> number_places(Remainder& system) {
  const Partition& partition = system.partition;
  const Index first = partition.first();
  const Index end = partition.end();
  Buffer<Index> ghosts;
  for (const Link& link : system.rows.links) {
    if (link.to < first || link.to >= end) ghosts.push_back(link.to);
  }
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  for (Link& link : system.rows.links) {
    link.to =
        first <= link.to && link.to < end
            ? link.to - first
            : end - first +
                  static_cast<Index>(std::ranges::lower_bound(ghosts, link.to) - ghosts.begin());
  }
  return ghosts;
}

// Orders states by the magnitude of their fill, and then at random but without ties.
std::uint64_t rank_for_elimination(Index state, Count fill) {
  constexpr unsigned bits = 56;
  constexpr std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  std::uint64_t mixed = static_cast<std::uint64_t>(state) * 0x9e3779b97f4a7c15U & mask;
  mixed = (mixed ^ (mixed >> (bits / 2))) * 0xbf58476d1ce4e5b9U & mask;
  return static_cast<std::uint64_t>(std::bit_width(static_cast<std::uint64_t>(fill))) << bits |
         mixed;
}

// Appends links in any order as a row, adding those to the same state.
void add_merged(std::vector<Link>& links, LinkRows& rows) {
  std::ranges::sort(links, {}, &Link::to);
  for (const Link& link : links) {
    if (std::ssize(rows.links) > rows.offsets.back() && rows.links.back().to == link.to) {
      rows.links.back().weight += link.weight;
    } else {
      rows.links.push_back(link);
    }
  }
  rows.end_row();
}

}  // namespace

EliminationRound::EliminationRound(Remainder system)
    : system_(std::move(system)),
      ghosts_(number_places(system_)),
      halo_(system_.partition, ghosts_) {
  choose();
}

void EliminationRound::choose() {
  const LinkRows& rows = system_.rows;
  const Index own = owned();
  const std::size_t places = own + ghosts_.size();
  const auto add_up = [&](Buffer<Index>& counts) {
    halo_.reduce<Index>(std::span(counts).subspan(own), counts,
                        [](Index& sum, Index more) { sum += more; });
  };
  Buffer<Index> entering(places, 0);
  for (const Link& link : rows.links) ++entering[link.to];
  add_up(entering);
  Buffer<std::uint64_t> ranks(places);
  for (Index i = 0; i < own; ++i) {
    ranks[i] =
        rank_for_elimination(system_.partition.first() + i, entering[i] * std::ssize(rows.of(i)));
  }
  halo_.update<std::uint64_t>(ranks, std::span(ranks).subspan(own));

  Buffer<Index>& beaten = new_state_;
  beaten.assign(places, 0);
  for (Index i = 0; i < own; ++i) {
    for (const Link& link : rows.of(i)) beaten[ranks[i] < ranks[link.to] ? link.to : i] = 1;
  }
  add_up(beaten);

  Index kept = 0;
  for (Index i = 0; i < own; ++i) {
    new_state_[i] = beaten[i] != 0 ? kept++ : gone;
    if (new_state_[i] != gone) continue;
    fill_ += entering[i] * std::ssize(rows.of(i));
    removed_ += entering[i] + std::ssize(rows.of(i));
  }
  remaining_ = Partition::from_owned(halo_.communicator(), kept);
  for (Index i = 0; i < own; ++i) new_state_[i] += new_state_[i] == gone ? 0 : remaining_->first();
  halo_.update<Index>(new_state_, std::span(new_state_).subspan(own));
  fill_ = halo_.communicator().sum(fill_);
  removed_ = halo_.communicator().sum(removed_);
}

void EliminationRound::normalize_chosen() {
  LinkRows& rows = system_.rows;
  for (Index i = 0; i < owned(); ++i) {
    if (new_state_[i] != gone) continue;
    ExtendedSum sum(system_.leaks[i]);
    for (const Link& link : rows.of(i)) sum += ExtendedSum(link.weight);
    const Extended pivot = pivots_.emplace_back(sum);
    system_.leaks[i] /= pivot;
    for (Count k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k) rows.links[k].weight /= pivot;
  }
}

// A row for each ghost, empty unless it is chosen. It has the new states, and ends with the leak.
LinkRows EliminationRound::rows_of_chosen_ghosts() const {
  const Communicator& communicator = halo_.communicator();
  ByRank<Link> outgoing{{}, std::vector<Count>(communicator.size() + 1, 0)};
  for (const Halo::Link& neighbour : halo_.links()) {
    for (Count k = neighbour.first_shared; k < neighbour.end_shared; ++k) {
      const Index state = halo_.shared()[k];
      if (new_state_[state] != gone) continue;
      for (const Link& link : system_.rows.of(state))
        outgoing.items.push_back({new_state_[link.to], link.weight});
      outgoing.items.push_back({gone, system_.leaks[state]});
    }
    std::fill(outgoing.offsets.begin() + neighbour.rank + 1, outgoing.offsets.end(),
              std::ssize(outgoing.items));
  }
  LinkRows rows{{0}, communicator.exchange(outgoing).items};
  Count end = 0;
  for (std::size_t place = owned(); place < new_state_.size(); ++place) {
    while (new_state_[place] == gone && rows.links[end++].to != gone) continue;
    rows.offsets.push_back(end);
  }
  return rows;
}

Remainder EliminationRound::eliminate(Count& updates) {
  normalize_chosen();
  const LinkRows ghost_rows = rows_of_chosen_ghosts();
  const LinkRows& rows = system_.rows;
  const Index own = owned();
  Remainder next{*remaining_, {}, {}};
  next.rows.links.reserve(rows.links.size() + fill_ / halo_.communicator().size());
  LinkRows kept;
  std::vector<Link> row;
  for (Index i = 0; i < own; ++i) {
    if (new_state_[i] == gone) {
      kept.links.insert(kept.links.end(), rows.of(i).begin(), rows.of(i).end());
      kept.end_row();
      continue;
    }
    row.clear();
    Extended& leak = next.leaks.emplace_back(system_.leaks[i]);
    for (const Link& link : rows.of(i)) {
      if (new_state_[link.to] != gone) {
        row.push_back({new_state_[link.to], link.weight});
        continue;
      }
      // What went to the chosen state now goes where that leads, and what returns is left out.
      const auto pass_on = [&](Index to, Extended share) {
        if (to == gone) leak += link.weight * share;
        if (to != gone && to != new_state_[i]) row.push_back({to, link.weight * share});
      };
      if (link.to < own) {
        for (const Link& onward : rows.of(link.to)) pass_on(new_state_[onward.to], onward.weight);
        pass_on(gone, system_.leaks[link.to]);
      } else {
        for (const Link& onward : ghost_rows.of(link.to - own)) pass_on(onward.to, onward.weight);
      }
      kept.links.push_back(link);
      ++updates;
    }
    kept.end_row();
    add_merged(row, next.rows);
  }
  system_.rows = std::move(kept);
  release(system_.leaks);
  return next;
}

Buffer<Extended> EliminationRound::at_places(std::span<const Extended> owned_values) const {
  Buffer<Extended> values(new_state_.size());
  std::ranges::copy(owned_values, values.begin());
  halo_.update<Extended>(values, std::span(values).subspan(owned()));
  return values;
}

Buffer<Extended> EliminationRound::reduce(Buffer<Extended>& b) const {
  for (Index i = 0, k = 0; i < owned(); ++i) {
    if (new_state_[i] == gone) b[i] /= pivots_[k++];
  }
  const Buffer<Extended> known = at_places(b);
  Buffer<Extended> reduced;
  reduced.reserve(remaining_->owned());
  for (Index i = 0; i < owned(); ++i) {
    if (new_state_[i] == gone) continue;
    Extended& sum = reduced.emplace_back(b[i]);
    for (const Link& link : system_.rows.of(i)) sum += link.weight * known[link.to];
  }
  return reduced;
}

void EliminationRound::expand(Buffer<Extended>& b, std::span<const Extended> remaining) const {
  for (Index i = 0, k = 0; i < owned(); ++i) {
    if (new_state_[i] != gone) b[i] = remaining[k++];
  }
  const Buffer<Extended> known = at_places(b);
  for (Index i = 0; i < owned(); ++i) {
    if (new_state_[i] != gone) continue;
    ExtendedSum sum(b[i]);
    for (const Link& link : system_.rows.of(i)) sum += ExtendedSum(link.weight * known[link.to]);
    b[i] = Extended(sum);
  }
}

Buffer<Extended> EliminationRound::expand_balance(std::span<const Extended> remaining) const {
  Buffer<Extended> y(new_state_.size());
  for (Index i = 0, k = 0; i < owned(); ++i) {
    if (new_state_[i] == gone) continue;
    y[i] = remaining[k++];
    for (const Link& link : system_.rows.of(i)) y[link.to] += y[i] * link.weight;
  }
  halo_.reduce<Extended>(std::span(y).subspan(owned()), y,
                         [](Extended& sum, Extended more) { sum += more; });
  y.resize(owned());
  for (Index i = 0, k = 0; i < owned(); ++i) {
    if (new_state_[i] == gone) y[i] /= pivots_[k++];
  }
  return y;
}

}  // namespace valuerank
