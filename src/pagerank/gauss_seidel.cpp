#include <algorithm>
#include <array>
#include <cmath>

#include "pagerank/convergence.hpp"
#include "pagerank/corrector.hpp"

namespace valuerank {
namespace {

// Σ M[row][j]·(x[j] - centre)
[[gnu::always_inline]] inline double row_sum(const RowsView& rows, Index row, const double* x,
                                             double centre) {
  constexpr Index ahead = 48;
  const Index end = rows.offsets[row + 1];
  const Index* columns = rows.columns.data();
  const Index* coming = columns + (end < std::ssize(rows.columns) - ahead ? ahead : 0);
  double sum = 0;
  for (Index k = rows.offsets[row]; k < end; ++k) {
    __builtin_prefetch(x + coming[k]);
    sum += rows.values[k] * (x[columns[k]] - centre);
  }
  return sum;
}

// Forward sweeps in place, each state solving its own equation, self-loop included. Other ranks'
// values are those from before the sweep. Rows are summed as `compute_residual` sums them, so the
// sweeps get as far as any x in doubles can.
class GaussSeidelCorrector : public Corrector {
 public:
  explicit GaussSeidelCorrector(const System& system)
      : system_(system),
        steps_(system.owned(), 0),
        unseen_(system.owned(), static_cast<float>(1 / relaxation(system) - 1)) {
    const Equation& equation = system.equation();
    const auto [local, remote] = equation.matrix;
    Buffer<float> ghosts_unseen(system.halo().ghost_count(), 0);
    for (Index i = 0; i < system.owned(); ++i) {
      if (!equation.is_active(i)) continue;
      steps_[i] = relaxation(system) / equation.pivot(i);
      for (Index k = local.offsets[i]; k < local.offsets[i + 1]; ++k) {
        unseen_[local.columns[k]] +=
            static_cast<float>(local.values[k]) * static_cast<float>(local.columns[k] > i);
      }
      for (Index k = remote.offsets[i]; k < remote.offsets[i + 1]; ++k) {
        ghosts_unseen[remote.columns[k]] += static_cast<float>(remote.values[k]);
      }
    }
    system.halo().reduce<float>(ghosts_unseen, unseen_,
                                [](float& sum, float more) { sum += more; });
  }

  void improve(Iterate& iterate, double target) override {
    Iterate::Loan loan = iterate.borrow();
    release(loan.residual);
    Buffer<double> ghosts(system_.halo().ghost_count());
    const Index middle = system_.owned() / 2;
    const Count entries = system_.active_entries();
    for (Patience patience(iterate); iterate.affords(1);) {
      system_.halo().update<double>(loan.x, ghosts);
      Changes changes = sweep(0, middle, iterate.b(), loan.x, ghosts, {});
      iterate.meter().add(entries / 2);
      iterate.trace();
      changes = sweep(middle, system_.owned(), iterate.b(), loan.x, ghosts, changes);
      iterate.meter().add(entries - entries / 2);
      iterate.trace();

      // The residual is what the rows have not yet seen of the changes.
      std::array norms{changes.greatest, changes.greatest_value};
      if (loan.certificate.in_l1) {
        norms = {changes.unseen, changes.total_value / (system_.of_values() ? 8 : 2)};
        system_.communicator().sum_each<double>(norms);
      } else {
        system_.communicator().max_each<double>(norms);
      }
      const double norm = system_.factor() * norms[0];
      iterate.report(norm);
      const double rounding = unit_roundoff * norms[1];
      if (norm <= std::max(target - 2 * rounding, rounding) || !patience.lasts(norm)) return;
    }
  }

 private:
  struct Changes {
    double greatest = 0, unseen = 0;
    double greatest_value = 0, total_value = 0;
  };

  Changes sweep(Index first, Index end, std::span<const double> b, std::span<double> x,
                std::span<const double> ghosts, Changes changes) const {
    const Equation equation = system_.equation();
    const double c = equation.factor;
    const bool centred = system_.of_values();
    const double own_factor = centred ? 1 - c : 1;
    for (Index i = first; i < end; ++i) {
      if (steps_[i] == 0) continue;
      const double before = x[i];
      const double centre = centred ? before : 0;
      double sum = row_sum(equation.matrix.local, i, x.data(), centre);
      if (!ghosts.empty()) sum += row_sum(equation.matrix.remote, i, ghosts.data(), centre);
      const double own = (own_factor + c * equation.exit(i)) * before;
      x[i] = before + steps_[i] * ((b[i] - own) + c * sum);

      const double change = std::abs(x[i] - before);
      changes.greatest = std::max(changes.greatest, change);
      changes.unseen += unseen_[i] * change;
      changes.greatest_value = std::max(changes.greatest_value, std::abs(before));
      changes.total_value += std::abs(before);
    }
    return changes;
  }

  const System& system_;
  Buffer<double> steps_;  // From a residual to a change. 0 where a state is not active.
  Buffer<float> unseen_;  // The sum of a state's column over the rows that read its old value.
};

}  // namespace

std::unique_ptr<Corrector> make_gauss_seidel_corrector(const System& system) {
  return std::make_unique<GaussSeidelCorrector>(system);
}

}  // namespace valuerank
