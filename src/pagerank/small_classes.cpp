#include "pagerank/small_classes.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "pagerank/refine.hpp"
#include "valuerank/kernels/elimination.hpp"
#include "valuerank/parallel/look_up.hpp"

namespace valuerank {
namespace {

struct Row {
  Index state;  // Global.
  Index level, class_key;
  int home;
  Count length;
  double b, x;
};

struct Entry {
  Index column;  // Global on the way, and then a place among the home's values.
  int home;
  double weight;
};

struct Value {
  Index state;
  double x;
};

// The rows that one rank solves in a batch, with the values of all that they refer to.
class Gathered {
 public:
  // Collective.
  Gathered(const System& system, std::span<const SmallState> batch, std::span<const double> b,
           std::span<const double> x)
      : system_(system) {
    gather_rows(batch, b, x);
    resolve_columns(x);
  }

  void solve(const GoalShares& shares, WorkMeter& meter, const SolverOptions& options) {
    std::vector<Index> order(rows_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](Index k) { return std::pair(rows_[k].level, rows_[k].class_key); };
    std::ranges::stable_sort(order, {}, key);
    place_in_class_.assign(values_.size(), outside);
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      end = first + 1;
      const bool alone = rows_[order[first]].class_key < 0;
      while (!alone && end < order.size() && key(order[end]) == key(order[first])) ++end;
      const auto members = std::span(order).subspan(first, end - first);
      for (Index k = 0; k < std::ssize(members); ++k) place_in_class_[members[k]] = k;
      if (std::ssize(members) <= std::max<Index>(options.tuning.eliminated_states, 1)) {
        eliminate(members);
      } else {
        iterate_on(members, shares.of(std::ssize(members)), meter, options);
      }
      for (const Index member : members) place_in_class_[member] = outside;
    }
  }

  // Collective.
  void return_values(std::span<double> x) const {
    const Partition& partition = system_.partition();
    std::vector<Value> solved(rows_.size());
    for (std::size_t k = 0; k < rows_.size(); ++k) solved[k] = {rows_[k].state, values_[k]};
    const auto own = system_.communicator().route<Value>(
        solved, [&](const Value& value) { return partition.owner(value.state); });
    for (const Value& value : own.items) x[value.state - partition.first()] = value.x;
  }

 private:
  static constexpr Index outside = -1;

  void gather_rows(std::span<const SmallState> batch, std::span<const double> b,
                   std::span<const double> x) {
    const auto [local, remote] = system_.equation().matrix;
    const Index first = system_.partition().first();
    std::vector<Row> rows;
    std::vector<Entry> entries;
    for (const auto& [i, level, class_key, home] : batch) {
      rows.push_back(
          {first + i, level, class_key, home, local.length(i) + remote.length(i), b[i], x[i]});
      for (Index k = local.offsets[i]; k < local.offsets[i + 1]; ++k) {
        entries.push_back({first + local.columns[k], home, local.values[k]});
      }
      for (Index k = remote.offsets[i]; k < remote.offsets[i + 1]; ++k) {
        entries.push_back({system_.ghosts()[remote.columns[k]], home, remote.values[k]});
      }
    }
    const auto home_of = [](const auto& item) { return item.home; };
    rows_ = system_.communicator().route<Row>(rows, home_of).items;
    entries_ = system_.communicator().route<Entry>(entries, home_of).items;
    starts_.assign(1, 0);
    for (const Row& row : rows_) starts_.push_back(starts_.back() + row.length);
  }

  // The values are those of the rows, then those of the states outside, fetched from their owners.
  void resolve_columns(std::span<const double> x) {
    std::vector<std::pair<Index, Index>> places;
    for (const Row& row : rows_) {
      places.emplace_back(row.state, static_cast<Index>(values_.size()));
      values_.push_back(row.x);
    }
    std::ranges::sort(places);

    std::vector<Index> wanted;
    for (Entry& entry : entries_) {
      const auto found = std::ranges::lower_bound(places, std::pair(entry.column, Index{0}));
      if (found != places.end() && found->first == entry.column) {
        entry.column = found->second;
      } else {
        const auto place = static_cast<Index>(rows_.size() + wanted.size());
        wanted.push_back(std::exchange(entry.column, place));
      }
    }
    look_up(
        system_.partition(), wanted, [&](Index state) { return x[state]; },
        [&](std::size_t /*k*/, double value) { values_.push_back(value); });
  }

  struct Exits {
    double b;       // With the values downstream folded in.
    double weight;  // Of the entries that leave the class.
  };

  // Calls inside(place in the class, weight) for the entries of a row that stay in its class.
  template <class Inside>
  Exits split_row(Index row, Inside inside) const {
    long double downstream = 0;
    long double weight = 0;
    for (Count k = starts_[row]; k < starts_[row + 1]; ++k) {
      const Entry& entry = entries_[k];
      if (place_in_class_[entry.column] != outside) {
        inside(place_in_class_[entry.column], entry.weight);
      } else {
        downstream += entry.weight * values_[entry.column];
        weight += entry.weight;
      }
    }
    return {static_cast<double>(rows_[row].b + system_.factor() * downstream),
            static_cast<double>(weight)};
  }

  void eliminate(std::span<const Index> members) {
    const auto size = static_cast<Index>(members.size());
    const double c = system_.factor();
    elimination_.reset(size);
    class_b_.resize(size);
    for (Index i = 0; i < size; ++i) {
      double staying = 0;
      const Exits exits = split_row(members[i], [&](Index j, double weight) {
        elimination_.weight(i, j) = c * weight;
        staying += weight;
      });
      class_b_[i] = exits.b;
      elimination_.leak(i) = system_.of_values() ? (1 - c) + c * exits.weight : 1 - c * staying;
    }
    elimination_.solve(class_b_);
    for (Index i = 0; i < size; ++i) values_[members[i]] = class_b_[i];
  }

  // The class as a system of its own. Its exits lead to one more state, whose value stays zero.
  void iterate_on(std::span<const Index> members, const Goal& goal, WorkMeter& meter,
                  const SolverOptions& options) {
    const auto size = static_cast<Index>(members.size());
    SparseRows local;
    std::vector<double> x(size + 1, 0);
    class_b_.assign(size + 1, 0);
    for (Index i = 0; i < size; ++i) {
      // The kernels need ascending columns.
      std::vector<std::pair<Index, double>> row;
      const Exits exits =
          split_row(members[i], [&](Index j, double weight) { row.emplace_back(j, weight); });
      std::ranges::sort(row);
      for (const auto& [column, weight] : row) local.add(column, weight);
      if (exits.weight > 0) local.add(size, exits.weight);
      local.end_row();
      class_b_[i] = exits.b;
      x[i] = values_[members[i]];
    }
    local.end_row();
    const SparseRows remote{Buffer<Index>(size + 2, 0), {}, {}};
    std::vector<std::uint8_t> active(members.size(), 1);
    active.push_back(0);

    const Partition partition = Partition::even(Communicator::self(), size + 1);
    const Halo halo(partition, {});
    const Equation& whole = system_.equation();
    const System system({{local.view(), remote.view()}, whole.factor, whole.unknowns, active},
                        partition, {}, halo);
    if (!meter.allows(system.active_entries())) return;
    Iterate iterate(system, class_b_, x, goal, meter);
    refine(iterate, options);
    for (Index i = 0; i < size; ++i) values_[members[i]] = x[i];
  }

  const System& system_;
  Buffer<Row> rows_;
  Buffer<Entry> entries_;
  std::vector<Count> starts_;
  std::vector<double> values_;
  std::vector<Index> place_in_class_;
  Elimination elimination_;
  std::vector<double> class_b_;
};

}  // namespace

void solve_small_classes(const System& system, std::span<const SmallState> batch,
                         std::span<const double> b, std::span<double> x, const GoalShares& shares,
                         WorkMeter& meter, const SolverOptions& options) {
  const Communicator& communicator = system.communicator();
  Gathered gathered(system, batch, b, x);
  WorkMeter own = meter;
  own.set_limit(meter.passes() + (meter.limit() - meter.passes()) / communicator.size());
  communicator.agree([&] { gathered.solve(shares, own, options); });
  meter.add(communicator.sum(own.entries() - meter.entries()));
  gathered.return_values(x);
}

}  // namespace valuerank
