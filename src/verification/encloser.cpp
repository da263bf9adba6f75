#include "verification/encloser.hpp"

#include <cmath>

#include "verification/elimination.hpp"

namespace valuerank {
namespace {

// A in units of the scale, with 1 on its diagonal, and not yet transposed. That makes it the jump
// chain, in which self-loops are gone, under a Doob transform by the scale.
SplitMatrix assemble(const Balance& balance) {
  const Graph& graph = balance.graph;
  const Index owned = graph.partition().owned();
  const Buffer<Wide> scale = with_ghosts(graph, balance.scale);
  const Buffer<Wide> diagonal =
      with_ghosts(graph, tabulate<Wide>(graph, [&](Index i) { return balance.diagonal[i]; }));
  SparseRows local;
  SparseRows remote;
  local.reserve(owned, Count{graph.rows().local.entries()} + owned);
  remote.reserve(owned, graph.rows().remote.entries());
  for (Index i = 0; i < owned; ++i) {
    bool has_diagonal = false;
    for_each_move(graph, i, [&](Index slot, Wide weight) {
      if (scale[i] == 0 || scale[slot] == 0) return;
      if (slot > i && !std::exchange(has_diagonal, true)) local.add(i, 1);
      const Index row = balance.transposed ? slot : i;
      const Index column = balance.transposed ? i : slot;
      constexpr Wide limit = 1e30;  // Only a wrong scale gets there.
      const auto entry = static_cast<double>(
          -std::clamp(weight * scale[column] / (diagonal[row] * scale[row]), -limit, limit));
      if (slot < owned) {
        local.add(slot, entry);
      } else {
        remote.add(state_in(graph, slot), entry);
      }
    });
    if (!has_diagonal) local.add(i, 1);
    local.end_row();
    remote.end_row();
  }
  return {graph.partition(), std::move(local), std::move(remote)};
}

}  // namespace

Encloser::Encloser(const Balance& balance, double& work, ErrorSolver::Means first)
    : balance_(balance), work_(work), means_(first), scaled_(assemble(balance)) {
  if (balance.transposed) {
    check_petsc(MatTranspose(scaled_->get(), MAT_INITIAL_MATRIX, transposed_.out()));
    scaled_.reset();
  }
  find_reach();
}

Wide Encloser::unit(Index i) const {
  return std::abs(static_cast<Wide>(balance_.diagonal[i])) * balance_.scale[i];
}

Wide Encloser::relative_size(std::span<const Wide> values) const {
  return largest(balance_.graph,
                 [&](Index i) { return balance_.is_open(i) ? values[i] / balance_.scale[i] : 0; });
}

// Returns a bound on the residual, in units, that `v` is left with.
Wide Encloser::refine(std::span<const Quad> f, Buffer<Quad>& v, Wide goal) {
  constexpr double reduction = 1e-7;
  const Graph& graph = balance_.graph;
  const auto in_units = [&](Index i, Quad amount) {
    return balance_.is_open(i) ? static_cast<Wide>(amount) / unit(i) : 0;
  };
  const auto norm = [&](const Buffer<Residual>& r) {
    ++work_;
    return largest(graph, [&](Index i) { return in_units(i, magnitude(r[i].value)); });
  };
  Buffer<Residual> r = residuals(balance_, f, v);
  Wide left = norm(r);
  while (true) {
    const Wide rounding =
        largest(graph, [&](Index i) { return in_units(i, r[i].rounding(graph)); });
    if (left + rounding <= goal || left <= rounding || std::isinf(left)) return left + rounding;

    Mat matrix = balance_.transposed ? transposed_.get() : scaled_->get();
    if (!solver_) solver_.emplace(graph.communicator(), matrix, matrix, means_, reduction);
    Buffer<double> right =
        tabulate<double>(graph, [&](Index i) { return in_units(i, r[i].value) / left; });
    Buffer<double> step(right.size());
    solver_->solve(right, step);
    work_ += 4.0 * solver_->iterations();
    Buffer<Quad> next = tabulate<Quad>(graph, [&](Index i) {
      return balance_.is_open(i) ? v[i] + step[i] * left * balance_.scale[i] : v[i];
    });
    Buffer<Residual> next_r = residuals(balance_, f, next);
    if (const Wide next_left = norm(next_r); next_left < left / 4) {
      v = std::move(next);
      r = std::move(next_r);
      left = next_left;
    } else if (const auto means = solver_->next_means()) {
      means_ = *means;
      solver_.reset();
    } else {
      return left + rounding;
    }
  }
}

void Encloser::find_reach() {
  const Graph& graph = balance_.graph;
  Buffer<Quad> h(balance_.scale.size(), 0);
  const Wide miss = refine(tabulate<Quad>(graph, [&](Index i) { return unit(i); }), h, 0.5);
  const bool failed =
      miss > 0.5 || any_state(graph, [&](Index i) { return balance_.is_open(i) && !(h[i] > 0); });
  reach_ = tabulate<Wide>(graph, [&](Index i) {
    return failed && balance_.is_open(i) ? wide_infinity : static_cast<Wide>(h[i]) / (0.999 - miss);
  });
}

Enclosure Encloser::enclose(std::span<const Quad> f, Buffer<Quad> start, Wide precision) {
  const Wide growth = relative_size(reach_);
  const Wide left = refine(f, start, std::isinf(growth) ? wide_infinity : precision / growth);
  Enclosure found{std::move(start), reach_};
  for (Wide& doubt : found.doubt) doubt = doubt == 0 || left == 0 ? 0 : doubt * left;

  // Beyond this, elimination has rounding errors of its own.
  constexpr Wide precise_enough = 1e-16;
  const Wide reached = relative_size(found.doubt);
  if (reached <= std::max(precision, precise_enough)) return found;
  std::optional<Enclosure> direct = eliminate(balance_, f, found.centre);
  const bool better = direct && relative_size(direct->doubt) < reached;
  return std::move(better ? *direct : found);
}

}  // namespace valuerank
