#include "control/average/gain_step.hpp"

#include <cmath>

#include "control/backup.hpp"
#include "control/criteria.hpp"
#include "pagerank/kept.hpp"

namespace valuerank::average {
namespace {

// The MDP with two more states, the last of which wins. A state of an end component has one more
// row, its last, which cashes in its gain as a chance to win. That is from 1/2 to 1, so that no
// effort goes into the digits of small probabilities.
Mdp with_cashing_in(GainProblem& problem, std::span<const double> gains, const Range& range) {
  const Communicator& communicator = problem.communicator();
  const Graph& choices = problem.mdp.choices();
  const Marks& lasting = problem.lasting_rows();
  const Index added = communicator.rank() + 1 == communicator.size() ? 2 : 0;
  const Index lose = choices.states();
  Buffer<Index> first_rows(1, 0);
  SparseRows rows;
  communicator.agree([&] {
    rows.reserve(choices.rows().rows() + problem.owned() + added,
                 choices.rows().entries() + 2 * Count{problem.owned()});
    for (Index i = 0; i < problem.owned(); ++i) {
      bool can_stay = false;
      for (Index row = problem.first_row(i); row < problem.first_row(i + 1); ++row) {
        choices.for_each_entry(row, [&](Index column, double chance) { rows.add(column, chance); });
        rows.end_row();
        can_stay |= lasting[row] != 0;
      }
      if (can_stay) {
        const double shortfall = (range.greatest - gains[i]) / (2 * range.width());
        rows.add(lose, shortfall);
        rows.add(lose + 1, 1 - shortfall);
        rows.end_row();
      }
      first_rows.push_back(rows.rows());
    }
    for (Index k = 0; k < added; ++k) {
      rows.end_row();
      first_rows.push_back(rows.rows());
    }
  });
  return {Partition::from_owned(communicator, problem.owned() + added), std::move(first_rows),
          std::move(rows)};
}

Optimum best_chance_to_win(GainProblem& problem, const Mdp& game, double tolerance) {
  const Partition& partition = game.partition();
  Marks wins(partition.owned(), 0);
  if (partition.owns(partition.states() - 1)) wins.back() = 1;
  const Scope aside(problem.options.checkpoint);
  Optimum optimum = optimize_undiscounted(game, StateIds::consecutive(partition.first()),
                                          {{Criterion::Kind::reach, 1, wins}},
                                          problem.options_for(game.choices(), tolerance), {});
  problem.spend(optimum.solution.outcome.work, game.choices());
  return optimum;
}

}  // namespace

Drifts find_drifts(GainProblem& problem, const Evaluated& current) {
  Drifts drifts{Marks(problem.rewards.size(), 1)};
  const Range range = range_of(problem.communicator(), current.gains);
  if (range.width() <= current.margin) return drifts;

  const SplitRows rows = problem.mdp.choices().rows();
  const Buffer<double> gains = by_place<double>(problem.mdp, current.gains);
  const Backup backup(rows, current.gains, std::span(gains).subspan(problem.owned()), 1);
  const double doubt = 2 * current.outcome.error_bound + 16 * unit_roundoff * range.magnitude();
  for (Index i = 0; i < problem.owned(); ++i) {
    for (Index row = problem.first_row(i); row < problem.first_row(i + 1); ++row) {
      // Moves between gains that may be equal are left out, lest their doubt hide a rare move.
      double drift = 0;
      double moving = 0;
      bool may_rise = false;
      for_each_move(rows, problem.owned(), row, [&](Index place, double chance) {
        const double rise = gains[place] - gains[i];
        may_rise |= rise > 0;
        if (std::abs(rise) <= doubt) return;
        drift += chance * rise;
        moving += chance;
      });
      const bool taken = row == current.policy[i];
      drifts.level[row] = taken || drift >= -moving * doubt ? 1 : 0;
      drifts.surely_rises |= !taken && drift > moving * doubt;
      drifts.never_rises &=
          !may_rise || backup.advantage(i, row, 0).upper() < -std::numeric_limits<double>::min();
    }
  }
  problem.spend(1);
  drifts.surely_rises = problem.communicator().any(drifts.surely_rises);
  drifts.never_rises = !problem.communicator().any(!drifts.never_rises);
  return drifts;
}

Ceiling reach_best_gains(GainProblem& problem, const Evaluated& current, const Drifts& drifts,
                         std::span<Index> policy) {
  const Range range = range_of(problem.communicator(), current.gains);
  if (range.width() <= current.margin) return {Buffer<double>(problem.owned(), range.greatest)};
  if (drifts.never_rises) return {current.gains};

  const double scale = 2 * range.width();
  const Mdp game = with_cashing_in(problem, current.gains, range);
  const Optimum best =
      best_chance_to_win(problem, game, std::min(current.margin / 4 / scale, 1e-3));
  Ceiling ceiling{Buffer<double>(problem.owned()),
                  scale * std::min(best.solution.outcome.error_bound, 1.0) +
                      8 * unit_roundoff * range.magnitude()};
  const double clearly = current.margin + ceiling.error + current.outcome.error_bound;
  for (Index i = 0; i < problem.owned(); ++i) {
    ceiling.values[i] = range.greatest - scale * (1 - best.solution.values[i]);
    const Index row = problem.first_row(i) + (best.policy[i] - game.first_rows()[i]);
    if (ceiling.values[i] > current.gains[i] + clearly && row < problem.first_row(i + 1)) {
      policy[i] = row;
    }
  }
  return ceiling;
}

}  // namespace valuerank::average
