#include "pagerank/blocks/each_class.hpp"

#include <algorithm>

#include "pagerank/gathered_classes.hpp"
#include "pagerank/kept.hpp"

namespace valuerank {
namespace {

constexpr Index outside = -1;

// Puts a ClassPart together row by row. Its arrays serve one class after another.
class Cutter {
 public:
  explicit Cutter(const ClassFields& fields)
      : inputs_(fields.inputs.size()), outputs_(fields.outputs.size()), beyond_(fields.carried) {}

  void reserve(Index rows, const SplitRows& most) {
    local_.reserve(rows, most.local.entries());
    remote_.reserve(rows, most.remote.entries());
    for (Buffer<double>* array : {&exits_, &stays_}) array->reserve(rows);
    for (auto* arrays : {&inputs_, &outputs_}) {
      for (Buffer<double>& array : *arrays) array.reserve(rows);
    }
    exit_offsets_.reserve(rows + 1);
  }

  void add_move(Index column, double chance) {
    if (column == local_.rows()) {
      stay_ = chance;
    } else {
      local_.add(column, chance);
    }
  }
  // The same for those of a row whose `number` is not negative. Returns whether that is all.
  template <class Number>
  bool add_moves(std::span<const Index> columns, const double* chances, Number number) {
    const std::size_t start = local_.columns.size();
    local_.columns.resize(start + columns.size());
    local_.values.resize(start + columns.size());
    const Index row = local_.rows();
    Index* new_columns = local_.columns.data() + start;
    double* new_chances = local_.values.data() + start;
    std::size_t count = 0;
    Index least = 0;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Index column = new_columns[count] = number(columns[k]);
      new_chances[count] = chances[k];
      least = std::min(least, column);
      if (column == row) stay_ = chances[k];
      count += static_cast<std::size_t>(column != row && column >= 0);
    }
    local_.columns.resize(start + count);
    local_.values.resize(start + count);
    return least >= 0;
  }
  void add_remote_move(Index ghost, double chance) { remote_.add(ghost, chance); }

  template <class Carried>
  void add_exit(double chance, Carried carried) {
    exit_ += chance;
    exit_chances_.push_back(chance);
    for (std::size_t f = 0; f < beyond_.size(); ++f) beyond_[f].push_back(carried(f));
  }

  template <class Input, class Output>
  void end_row(Input input, Output output) {
    local_.end_row();
    remote_.end_row();
    exits_.push_back(static_cast<double>(std::exchange(exit_, 0)));
    stays_.push_back(std::exchange(stay_, 0));
    exit_offsets_.push_back(static_cast<Index>(exit_chances_.size()));
    for (std::size_t f = 0; f < inputs_.size(); ++f) inputs_[f].push_back(input(f));
    for (std::size_t f = 0; f < outputs_.size(); ++f) outputs_[f].push_back(output(f));
  }

  // Collective. Ghosts that no move leads to are dropped.
  ClassPart finish(Partition partition, Buffer<Index> ghosts) {
    Buffer<Index> new_ghost(ghosts.size(), outside);
    for (const Index ghost : remote_.columns) new_ghost[ghost] = 0;
    Index kept = 0;
    for (std::size_t ghost = 0; ghost < ghosts.size(); ++ghost) {
      if (new_ghost[ghost] != outside) ghosts[new_ghost[ghost] = kept++] = ghosts[ghost];
    }
    ghosts.resize(kept);
    for (Index& ghost : remote_.columns) ghost = new_ghost[ghost];
    if (kept == 0) discard(remote_.offsets, 0, remote_.offsets.size());  // They still read as 0.
    return {{{std::move(partition), std::move(local_), std::move(remote_), std::move(ghosts)},
             std::move(exits_),
             std::move(stays_)},
            inputs_,
            outputs_,
            beyond_,
            exit_offsets_,
            exit_chances_};
  }

  void recycle(Block& block) {
    local_ = std::move(block.moves.local);
    remote_ = std::move(block.moves.remote);
    exits_ = std::move(block.exits);
    stays_ = std::move(block.stays);
    for (SparseRows* rows : {&local_, &remote_}) {
      rows->offsets.assign(1, 0);
      rows->columns.clear();
      rows->values.clear();
    }
    for (Buffer<double>* array : {&exits_, &stays_, &exit_chances_}) array->clear();
    for (auto* arrays : {&inputs_, &outputs_, &beyond_}) {
      for (Buffer<double>& array : *arrays) array.clear();
    }
    exit_offsets_.resize(1);
  }

 private:
  SparseRows local_, remote_;
  Buffer<double> exits_, stays_, exit_chances_;
  Buffer<Index> exit_offsets_ = Buffer<Index>(1, 0);
  std::vector<Buffer<double>> inputs_, outputs_, beyond_;
  long double exit_ = 0;
  double stay_ = 0;
};

// Collective. The class of the owned states for which `is_member` holds, which stay with their
// rank.
template <class IsMember>
ClassPart cut_in_place(const Graph& chain, const ClassFields& fields, IsMember is_member,
                       Cutter& cutter) {
  const SplitRows rows = chain.rows();
  Buffer<Index> number(rows.rows());
  Index members = 0;
  for (Index i = 0; i < rows.rows(); ++i) number[i] = is_member(i) ? members++ : outside;
  Partition partition = Partition::from_owned(chain.communicator(), members);
  for (Index& own : number) own += own == outside ? 0 : partition.first();
  Buffer<Index> ghosts = chain.halo().ghost_values<Index>(number);
  std::vector<Buffer<double>> ghost_fields;
  ghost_fields.reserve(fields.carried);
  for (std::size_t f = 0; f < fields.carried; ++f) {
    ghost_fields.push_back(chain.halo().ghost_values<double>(fields.outputs[f]));
  }

  cutter.reserve(members, rows);
  constexpr Index ahead = 64;
  const Index first = partition.first();
  const bool all_members = members == rows.rows();
  for (Index i = 0; i < rows.rows(); ++i) {
    if (number[i] == outside) continue;
    const Index begin = rows.local.offsets[i];
    const Index end = rows.local.offsets[i + 1];
    const double* chances = rows.local.values.data() + begin;
    if (!all_members) {
      for (Index k = begin; k < std::min(end, rows.local.entries() - ahead); ++k)
        __builtin_prefetch(&number[rows.local.columns[k + ahead]]);
    }
    const bool stays_inside =
        all_members ? cutter.add_moves(rows.local.columns_of(i), chances, std::identity())
                    : cutter.add_moves(rows.local.columns_of(i), chances,
                                       [&](Index j) { return number[j] - first; });
    for (Index k = begin; !stays_inside && k < end; ++k) {
      const Index j = rows.local.columns[k];
      if (number[j] == outside)
        cutter.add_exit(rows.local.values[k], [&](std::size_t f) { return fields.outputs[f][j]; });
    }
    for (Index k = rows.remote.offsets[i]; k < rows.remote.offsets[i + 1]; ++k) {
      const Index j = rows.remote.columns[k];
      if (ghosts[j] != outside) {
        cutter.add_remote_move(j, rows.remote.values[k]);
      } else {
        cutter.add_exit(rows.remote.values[k], [&](std::size_t f) { return ghost_fields[f][j]; });
      }
    }
    cutter.end_row([&](std::size_t f) { return fields.inputs[f][i]; },
                   [&](std::size_t f) { return fields.outputs[f][i]; });
  }
  return cutter.finish(std::move(partition), std::move(ghosts));
}

void visit_gathered(GatheredClasses& batch, std::span<const Index> members, Cutter& cutter,
                    WorkMeter& meter, const ClassVisitor& visit) {
  for (const Index row : members) {
    batch.split_row(
        row, [&](Index column, double chance) { cutter.add_move(column, chance); },
        [&](Index place, double chance) {
          cutter.add_exit(chance, [&](std::size_t f) { return batch.output(f)[place]; });
        });
    cutter.end_row([&](std::size_t f) { return batch.input(f)[row]; },
                   [&](std::size_t f) { return batch.output(f)[row]; });
  }
  static const Communicator alone = Communicator::self();
  ClassPart part = cutter.finish(Partition::even(alone, static_cast<Index>(members.size())), {});
  visit(part, meter);
  for (std::size_t f = 0; f < part.outputs.size(); ++f) {
    for (std::size_t k = 0; k < members.size(); ++k)
      batch.output(f)[members[k]] = part.outputs[f][k];
  }
  cutter.recycle(part.block);
}

}  // namespace

bool for_each_class(const Graph& chain, const Classes& classes, const ClassFields& fields,
                    const Tuning& tuning, WorkMeter& meter, const ClassVisitor& visit,
                    SpentRows* spent) {
  const System system(chain, 1, Unknowns::values);
  Cutter reused(fields);
  const auto visit_small = [&](std::span<const SmallState> batch) {
    GatheredClasses gathered(system, batch, fields);
    gathered.solve(meter, [&](std::span<const Index> members, WorkMeter& own) {
      visit_gathered(gathered, members, reused, own, visit);
    });
  };

  const auto visit_large = [&](Buffer<std::uint8_t> waiting) {
    while (true) {
      Index chosen = classes.count;
      for (Index i = 0; i < system.owned(); ++i) {
        if (waiting[i] != 0) chosen = std::min(chosen, classes.class_of[i]);
      }
      chosen = chain.communicator().min(chosen);
      if (chosen == classes.count) return;
      const auto is_member = [&](Index i) { return classes.class_of[i] == chosen; };
      Cutter cutter(fields);
      ClassPart part = cut_in_place(chain, fields, is_member, cutter);
      const Scope scope(meter.checkpoint(), system.owned(), [&] {
        Buffer<Index> members;
        members.reserve(part.block.owned());
        for (Index i = 0; i < system.owned(); ++i) {
          if (is_member(i)) members.push_back(i);
        }
        return members;
      });
      part.spent = spent != nullptr && spent->spend(classes.class_of, chosen);
      visit(part, meter);
      if (part.spent) {
        for (SparseRows* rows : {&part.block.moves.local, &part.block.moves.remote}) *rows = {};
        spent->restore_others();
      }
      for (Index i = 0, k = 0; i < system.owned(); ++i) {
        if (!is_member(i)) continue;
        for (std::size_t f = 0; f < part.outputs.size(); ++f)
          fields.outputs[f][i] = part.outputs[f][k];
        waiting[i] = 0;
        ++k;
      }
    }
  };
  return ClassSchedule(system, classes, tuning).run(meter, visit_small, visit_large);
}

Block whole_block(const Graph& graph) {
  Cutter cutter({});
  return cut_in_place(
             graph, {}, [](Index /*state*/) { return true; }, cutter)
      .block;
}

}  // namespace valuerank
