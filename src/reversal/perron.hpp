#pragma once

#include "pagerank/blocks/block_solver.hpp"
#include "pagerank/kept.hpp"
#include "reversal/doob_transform.hpp"

namespace valuerank {

/// Finds ν by multiplying a positive guess with positive factors, so that no entry loses its
/// digits. The factors come from the reversed Doob transform of the guess: by lazy power steps
/// while those gain, and otherwise by Noda's inverse iteration. That is a value problem on that
/// chain, which any method can solve. All but the accessors are collective.
class Perron {
 public:
  Perron(const Block& block, SolverOptions options, WorkMeter& meter);

  [[nodiscard]] const ReversedDoob& doob() const { return *doob_; }
  [[nodiscard]] DoobTransformer& transformer() { return transformer_; }
  [[nodiscard]] double scale() const { return transformer_.scale(); }
  [[nodiscard]] std::span<const Extended> guess() const { return guess_; }
  [[nodiscard]] Buffer<double> distribution() const;
  /// Whether the first guess is likely to meet the tolerance already.
  [[nodiscard]] bool settled() const { return settled_; }

  /// Goes on as `auto` would, whatever the method was.
  void take_fastest_way();
  /// Returns whether the rows' sums have come as close together as rounding lets them.
  bool level_rows();
  /// The same from the start and by elimination alone, with no subtraction from the outflows. The
  /// sums are then level relative to 1 - λ, however small that is beside the other chances. Returns
  /// the relative rounding of the sums and of the guess.
  std::optional<double> level_rows_exactly();
  void noda_step();
  void multiply_by(std::span<const double> factors);

 private:
  [[nodiscard]] bool automatic() const { return options_.method == Method::automatic; }
  void refresh();
  std::optional<SparseElimination> eliminate(const System& system);
  /// Takes the candidate for the guess if its transform is better than the present one.
  template <class Better>
  void consider(const Buffer<Extended>& candidate, Better better);
  void try_detailed_balance();
  void power_steps();
  bool noda_by_elimination();
  void noda_by_iteration();

  const Block& block_;
  SolverOptions options_;
  WorkMeter& meter_;
  DoobTransformer transformer_;
  Count entries_;
  bool small_, settled_ = false;
  Shape shape_;
  Buffer<Extended> guess_;
  std::optional<ReversedDoob> doob_;
  BlockSolver::Stage stage_;  // What is to solve the next Noda step.
  Kept kept_;
};

}  // namespace valuerank
