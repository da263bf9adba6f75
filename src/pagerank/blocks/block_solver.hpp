#pragma once

#include <memory>
#include <optional>

#include "pagerank/blocks/block.hpp"
#include "pagerank/mesh_likeness.hpp"
#include "pagerank/multigrid/mesh_corrector.hpp"
#include "pagerank/refine.hpp"
#include "pagerank/sparse_elimination.hpp"

namespace valuerank {

/// Solves x = b + moves·x on a block that the chain leaves in the end, for any number of b.
///
/// There is no discount to bound the error by. In its place stands the horizon: a proved bound on
/// the expected number of jumps before the exit, from a rough solution for b = 1. Where the horizon
/// is too far for any residual to prove anything, elimination brings its own bound.
///
/// All functions are collective. States that are not `active` keep their values, and are exits too.
class BlockSolver {
 public:
  /// What `auto` tries, in turn, until one succeeds. The one that suits the shape goes first.
  enum class Stage { sweeps, modest_elimination, mesh_levels, multigrid, utmost_elimination };

  BlockSolver(const Block& block, std::span<const std::uint8_t> active,
              const SolverOptions& options, WorkMeter& meter, Stage first = Stage::sweeps,
              Stage last = Stage::utmost_elimination);

  /// Uses this method in place of the options'.
  void use(std::unique_ptr<Corrector> corrector);
  /// Spares the search for a horizon, where that of more active states is known.
  void inherit_horizon(const BlockSolver& wider) {
    system_.set_horizon(1 / wider.system_.leak());
    horizon_known_ = wider.horizon_known_;
  }

  /// Improves x until the goal is met, and proves the outcome's bound, which may be infinite.
  Outcome solve(std::span<const double> b, std::span<double> x, const Goal& goal);
  /// Brings the residual to about `norm`, or eliminates. Returns whether it could.
  bool approximate(std::span<const double> b, std::span<double> x, double norm);
  /// One unproved step of the way that has served so far, from x = 0 towards such a residual.
  void correct(std::span<const double> b, std::span<double> x, double norm);
  /// A proved bound on the solution for a b that is not negative. It takes less care to make the
  /// bound sharp once it is below `enough`.
  double bound_solution(std::span<const double> b, double enough);

  /// Sets x to 0 in the states that are not active, as a start from elsewhere may not have it.
  void clear_fixed(std::span<double> x) const;

  /// The elimination, if there is one already or can be had with this effort.
  const SparseElimination* elimination(std::optional<SparseElimination::Effort> effort = {});
  /// A method for the transposed system on this one's levels, which must not outlive the solver.
  /// Nothing, unless the stage is `mesh_levels`.
  [[nodiscard]] std::unique_ptr<Corrector> transposed_corrector() const {
    return levels_ ? make_mesh_corrector(system_, levels_) : nullptr;
  }
  /// Whether the horizon is unknown, or so far that it magnifies rounding beyond use.
  [[nodiscard]] bool is_stiff() const { return system_.leak() < 1e-10; }
  [[nodiscard]] std::span<const std::uint8_t> active() const { return system_.equation().active; }
  [[nodiscard]] Stage stage() const { return stage_; }

 private:
  [[nodiscard]] bool automatic() const { return options_.method == Method::automatic; }
  [[nodiscard]] Stage suited_stage() const;
  void enter(Stage stage);
  bool advance();
  bool find_horizon();
  bool find_horizon_from(std::span<double> jumps);
  Outcome by_refinement(std::span<const double> b, std::span<double> x, const Goal& goal);
  // b in the active states, and x in the others.
  [[nodiscard]] Buffer<double> with_fixed(std::span<const double> b,
                                          std::span<const double> x) const;
  // Solves by the elimination, and returns the largest |x|.
  [[nodiscard]] double substitute(std::span<const double> known, std::span<double> x) const;
  Outcome by_elimination(std::span<const double> b, std::span<double> x, const Goal& goal);
  Outcome polish(std::span<const double> b, std::span<double> x, const Goal& goal,
                 Outcome eliminated);

  const Block& block_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  System system_;
  Stage stage_;
  std::vector<Stage> untried_;
  SharedLevels levels_;
  std::optional<SparseElimination::Effort> refused_;
  std::shared_ptr<const SparseElimination> elimination_;
  std::optional<Refiner> refiner_;
  bool horizon_known_ = false, horizon_sought_ = false;
};

}  // namespace valuerank
