#include "pagerank/class_by_class.hpp"

#include "pagerank/gathered_classes.hpp"
#include "pagerank/goal_shares.hpp"
#include "pagerank/refine.hpp"
#include "valuerank/kernels/elimination.hpp"

namespace valuerank {
namespace {

// Solves the classes of a batch, whose fields are b and x, on one rank.
class SmallClassSolver {
 public:
  SmallClassSolver(const System& system, GatheredClasses& batch)
      : system_(system), batch_(batch), values_(batch.output(0)) {}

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
    elimination_.factor();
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
      const Exits exits =
          split_row(members[i], [&](Index j, double weight) { local.add(j, weight); });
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

 private:
  struct Exits {
    double b;       // With the values downstream folded in.
    double weight;  // Of the entries that leave the class.
  };

  // Calls inside(place in the class, weight) for the entries of a row that stay in its class.
  template <class Inside>
  Exits split_row(Index row, Inside inside) const {
    long double downstream = 0;
    long double weight = 0;
    batch_.split_row(row, inside, [&](Index place, double entry) {
      downstream += entry * values_[place];
      weight += entry;
    });
    return {static_cast<double>(batch_.input(0)[row] + system_.factor() * downstream),
            static_cast<double>(weight)};
  }

  const System& system_;
  const GatheredClasses& batch_;
  std::span<double> values_;
  Elimination<double> elimination_;
  std::vector<double> class_b_;
};

}  // namespace

void solve_class_by_class(const System& system, Classes classes, std::span<const double> b,
                          std::span<double> x, const Goal& goal, WorkMeter& meter,
                          const SolverOptions& options) {
  ClassSchedule schedule(system, classes, options.tuning);
  classes = {};
  const GoalShares shares(system, goal, b);
  const ClassFields fields{{b}, {x}, 1};
  const auto solve_small = [&](std::span<const SmallState> batch) {
    GatheredClasses gathered(system, batch, fields);
    SmallClassSolver solver(system, gathered);
    gathered.solve(meter, [&](std::span<const Index> members, WorkMeter& own) {
      if (std::ssize(members) <= std::max<Index>(options.tuning.eliminated_states, 1)) {
        solver.eliminate(members);
      } else {
        solver.iterate_on(members, shares.of(std::ssize(members)), own, options);
      }
    });
  };
  const auto solve_in_place = [&](const Buffer<std::uint8_t>& active) {
    const System part = system.restricted_to(active);
    if (!meter.allows(part.active_entries())) return;
    Iterate iterate(part, b, x, shares.of(part.active_states()), meter);
    refine(iterate, options);
  };
  schedule.run(meter, solve_small, solve_in_place);
}

}  // namespace valuerank
