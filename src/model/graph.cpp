#include "valuerank/model/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace valuerank {
namespace {

using Entry = std::pair<Index, double>;

// Makes the columns at places [begin, end) ascending and distinct, drops zeros, and returns the new
// end. Repeats are sorted by weight too, so their sum does not depend on the order they came in.
Index tidy_row(SparseRows& rows, Index begin, Index end, std::vector<Entry>& row) {
  bool tidy = true;
  Index previous = -1;
  for (Index k = begin; k < end; ++k) {
    tidy &= std::exchange(previous, rows.columns[k]) < rows.columns[k] && rows.values[k] != 0;
  }
  if (tidy) return end;

  row.clear();
  for (Index k = begin; k < end; ++k) {
    if (rows.values[k] != 0) row.emplace_back(rows.columns[k], rows.values[k]);
  }
  std::sort(row.begin(), row.end());
  Index kept = begin;
  for (std::size_t k = 0; k < row.size(); ++kept) {
    rows.columns[kept] = row[k].first;
    long double sum = 0;
    for (; k < row.size() && row[k].first == rows.columns[kept]; ++k) sum += row[k].second;
    rows.values[kept] = static_cast<double>(sum);
    if (std::isinf(rows.values[kept])) {
      throw Error(Fault::bad_input,
                  "the weights of a repeated edge add up to more than a double can hold");
    }
  }
  return kept;
}

// Leaves the owned columns in `rows`, in place, and returns the others.
SparseRows split_off_remote(const Partition& partition, SparseRows& rows) {
  SparseRows remote;
  remote.reserve(rows.rows(), partition.owned() == partition.states() ? 0 : rows.offsets.back());
  const Index first = partition.first();
  const Index last = partition.end();
  constexpr Index discard_step = 1 << 20;
  std::vector<Entry> row;
  Index kept = 0;
  Index begin = 0;
  Index discarded = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    const Index end = rows.offsets[i + 1];
    const Index tidy_end = tidy_row(rows, begin, end, row);
    for (Index k = begin; k < tidy_end; ++k) {
      const Index column = rows.columns[k];
      const double value = rows.values[k];
      if (first <= column && column < last) {
        rows.columns[kept] = column - first;
        rows.values[kept++] = value;
      } else {
        remote.add(column, value);
      }
    }
    rows.offsets[i + 1] = kept;
    remote.end_row();
    begin = end;
    // Give back what has moved to `remote`, so that no entry is held twice.
    if (const Index from = std::max(kept, discarded); end - from >= discard_step) {
      discard(rows.columns, from, end);
      discard(rows.values, from, end);
      discarded = end;
    }
  }
  truncate(rows.columns, kept);
  truncate(rows.values, kept);
  return remote;
}

SplitMatrix assemble(const Partition& partition, SparseRows rows) {
  SparseRows remote;
  partition.communicator().agree([&] { remote = split_off_remote(partition, rows); });
  SplitMatrix matrix(partition, std::move(rows), std::move(remote));
  trim_heap();  // PETSc's assembly frees up to 20 bytes a state.
  return matrix;
}

template <class T>
void move_entries(const Communicator& communicator, Buffer<T>& items, std::span<const Count> cuts) {
  items = communicator.exchange<T>(items, cuts).items;
}

}  // namespace

Graph::Graph(Partition partition, SparseRows rows)
    : partition_(std::move(partition)),
      matrix_(assemble(partition_, std::move(rows))),
      halo_(partition_, ghosts()),
      entries_(communicator().sum(matrix_.rows().entries())) {}

Graph Graph::balanced(const Partition& partition, SparseRows rows) {
  const Communicator& communicator = partition.communicator();
  Partition target = partition.balanced(rows.offsets);
  if (target == partition) return {std::move(target), std::move(rows)};

  std::vector<Count> cuts = partition.offsets_in(target);
  for (Count& cut : cuts) cut = rows.offsets[cut];
  move_entries(communicator, rows.columns, cuts);
  move_entries(communicator, rows.values, cuts);
  communicator.agree(
      [&] { checked_cast<Index>(rows.columns.size(), "the number of entries on one rank"); });

  Buffer<Index> lengths(partition.owned());
  for (Index i = 0; i < partition.owned(); ++i) lengths[i] = rows.view().length(i);
  lengths = partition.move_to(target, std::move(lengths));
  rows.offsets = Buffer<Index>(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), rows.offsets.begin() + 1);
  release(lengths);
  return {std::move(target), std::move(rows)};
}

long double Graph::row_sum(Index row) const {
  // In blocks, so that the rounding stays below a double's however long the row.
  constexpr int block = 1024;
  long double sum = 0;
  long double part = 0;
  int terms = 0;
  for_each_entry(row, [&](Index /*column*/, double weight) {
    part += weight;
    if (++terms % block == 0) sum += std::exchange(part, 0);
  });
  return sum + part;
}

Count Graph::empty_rows() const {
  Count empty = 0;
  const SplitRows split = rows();
  for (Index i = 0; i < split.rows(); ++i) empty += split.length(i) == 0 ? 1 : 0;
  return communicator().sum(empty);
}

void Graph::normalize_rows() {
  const SplitRows split = rows();
  matrix_.change_values([&](std::span<double> local, std::span<double> remote) {
    for (Index i = 0; i < split.rows(); ++i) {
      const long double sum = row_sum(i);
      if (static_cast<double>(sum) == 1) continue;
      const auto divide = [&](std::span<double> row) {
        for (double& weight : row) weight = static_cast<double>(weight / sum);
      };
      divide(local.subspan(split.local.offsets[i], split.local.length(i)));
      divide(remote.subspan(split.remote.offsets[i], split.remote.length(i)));
    }
  });
}

void Graph::forget_weights() {
  matrix_.change_values([](std::span<double> local, std::span<double> remote) {
    std::ranges::fill(local, 1.0);
    std::ranges::fill(remote, 1.0);
  });
}

}  // namespace valuerank
