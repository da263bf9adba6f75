#include "pagerank/gathered_classes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "pagerank/kept.hpp"
#include "valuerank/parallel/look_up.hpp"

namespace valuerank {

GatheredClasses::GatheredClasses(const System& system, std::span<const SmallState> batch,
                                 const ClassFields& fields)
    : partition_(system.partition()), fields_(fields) {
  const Communicator& communicator = system.communicator();
  std::vector<SmallState> by_home(batch.begin(), batch.end());
  std::ranges::stable_sort(by_home, {}, &SmallState::home);

  const SplitRows matrix = system.equation().matrix;
  const Index first = partition_.first();
  ByRank<Row> rows{{}, std::vector<Count>(communicator.size() + 1, 0)};
  ByRank<Entry> entries{{}, rows.offsets};
  Count entry_count = 0;
  for (const SmallState& member : by_home) entry_count += matrix.length(member.state);
  entries.items.reserve(entry_count);
  rows.items.reserve(by_home.size());
  for (const auto& [i, level, class_key, home] : by_home) {
    constexpr std::size_t ahead = 8;
    if (sent_.size() + ahead < by_home.size()) {
      const Index soon = matrix.local.offsets[by_home[sent_.size() + ahead].state];
      __builtin_prefetch(matrix.local.columns.data() + soon);
      __builtin_prefetch(matrix.local.values.data() + soon);
    }
    sent_.push_back(i);
    rows.items.push_back({first + i, level, class_key, matrix.length(i)});
    ++rows.offsets[home + 1];
    entries.offsets[home + 1] += matrix.length(i);
    for_each_in_order(matrix, i, first, system.ghosts(), [&](Index place, double weight) {
      const bool owned = place < matrix.rows();
      entries.items.push_back(
          {owned ? first + place : system.ghosts()[place - matrix.rows()], weight});
    });
  }
  for (std::vector<Count>* offsets : {&rows.offsets, &entries.offsets}) {
    std::inclusive_scan(offsets->begin(), offsets->end(), offsets->begin());
  }

  const auto gather = [&](std::span<const double> field) {
    Buffer<double> values(sent_.size());
    std::ranges::transform(sent_, values.begin(), [&](Index state) { return field[state]; });
    return communicator.exchange<double>(values, rows.offsets).items;
  };
  std::ranges::transform(fields.inputs, std::back_inserter(inputs_), gather);
  std::ranges::transform(fields.outputs, std::back_inserter(outputs_), gather);
  entries_ = communicator.exchange(entries).items;
  ByRank<Row> arrived = communicator.exchange(rows);
  rows_ = std::move(arrived.items);
  rows_by_owner_ = std::move(arrived.offsets);
  sent_by_home_ = std::move(rows.offsets);
  starts_.assign(1, 0);
  for (const Row& row : rows_) starts_.push_back(starts_.back() + row.length);
  resolve_columns();
}

void GatheredClasses::resolve_columns() {
  // Open addressing, at most a quarter full, since most entries lead elsewhere.
  const int bits = static_cast<int>(std::bit_width(4 * rows_.size() + 1));
  std::vector<Index> places(std::size_t{1} << bits, elsewhere);
  const auto place_of = [&](Index state) -> Index& {
    std::size_t slot = static_cast<std::uint64_t>(state) * 0x9E3779B97F4A7C15U >> (64 - bits);
    while (places[slot] != elsewhere && rows_[places[slot]].state != state) {
      slot = (slot + 1) & (places.size() - 1);
    }
    return places[slot];
  };
  for (Index k = 0; k < std::ssize(rows_); ++k) place_of(rows_[k].state) = k;

  std::vector<Index> wanted;
  wanted.reserve(entries_.size());
  for (Entry& entry : entries_) {
    if (const Index found = place_of(entry.column); found != elsewhere) {
      entry.column = found;
    } else {
      const auto place = static_cast<Index>(rows_.size() + wanted.size());
      wanted.push_back(std::exchange(entry.column, place));
    }
  }
  number_in_class_.assign(rows_.size() + wanted.size(), elsewhere);
  for (std::size_t f = 0; f < fields_.carried; ++f) {
    look_up(
        partition_, wanted, [&](Index state) { return fields_.outputs[f][state]; },
        [&](std::size_t /*k*/, double value) { outputs_[f].push_back(value); });
  }
}

void GatheredClasses::solve(
    WorkMeter& meter, const std::function<void(std::span<const Index>, WorkMeter&)>& solve_class) {
  const Communicator& communicator = partition_.communicator();
  std::vector<Index> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](Index k) { return std::pair(rows_[k].level, rows_[k].class_key); };
  std::ranges::stable_sort(order, {}, key);

  // The classes are solved out of step with the other ranks, so what they keep is held here
  // meanwhile. The smallest are soon solved again.
  constexpr std::size_t least_kept = 65;
  const Scope scope(meter.checkpoint(), partition_.owned(),
                    [&] { return Buffer<Index>(sent_.begin(), sent_.end()); });
  std::optional<Checkpoint> notes;
  if (scope.keeps()) {
    Checkpoint::Vectors earlier = scope.copy_earlier();
    for (auto& named : earlier)
      named.second = communicator.exchange<double>(named.second, sent_by_home_).items;
    notes.emplace(Communicator::self(), static_cast<Index>(rows_.size()), std::move(earlier));
  }

  WorkMeter own = meter;
  own.set_limit(meter.passes() + (meter.limit() - meter.passes()) / communicator.size());
  communicator.agree([&] {
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      end = first + 1;
      const bool alone = rows_[order[first]].class_key < 0;
      while (!alone && end < order.size() && key(order[end]) == key(order[first])) ++end;
      const auto members = std::span(order).subspan(first, end - first);
      for (Index k = 0; k < std::ssize(members); ++k) number_in_class_[members[k]] = k;
      own.set_checkpoint(notes && members.size() >= least_kept ? &*notes : nullptr);
      const Scope of_class(own.checkpoint(), static_cast<Index>(rows_.size()),
                           [&] { return Buffer<Index>(members.begin(), members.end()); });
      solve_class(members, own);
      for (const Index member : members) number_in_class_[member] = elsewhere;
    }
  });

  for (std::size_t f = 0; f < outputs_.size(); ++f) {
    const Buffer<double> values = communicator.exchange<double>(outputs_[f], rows_by_owner_).items;
    for (std::size_t k = 0; k < sent_.size(); ++k) fields_.outputs[f][sent_[k]] = values[k];
  }
  if (notes) {
    scope.take_over(*notes, [&](const Buffer<double>& by_row) {
      return communicator.exchange<double>(by_row, rows_by_owner_).items;
    });
  }
  meter.add(communicator.sum(own.entries() - meter.entries()));
}

}  // namespace valuerank
