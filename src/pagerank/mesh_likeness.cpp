#include "pagerank/mesh_likeness.hpp"

#include <algorithm>

namespace valuerank {

bool is_mesh_like(const System& system) {
  constexpr Count few_states = 1000;  // Any levels are cheap for so few.
  constexpr int inner_radius = 12;
  constexpr int outer_radius = 16;
  constexpr Count most_growth = 4;  // Between the two radii. It is 2.4 in three dimensions.
  if (system.active_states() <= few_states) return true;

  const Equation& equation = system.equation();
  const Communicator& communicator = system.communicator();
  Buffer<std::uint8_t> near(system.owned(), 0);
  Index centre = system.owned() / 2;
  while (centre < system.owned() && !equation.is_active(centre)) ++centre;
  const bool has_centre = centre < system.owned();
  if (communicator.min(has_centre ? communicator.rank() : communicator.size()) ==
      communicator.rank())
    near[centre] = 1;

  Count inner = 0;
  Count reached = 0;
  for (int radius = 1; radius <= outer_radius; ++radius) {
    const Buffer<std::uint8_t> before = near;
    const Buffer<std::uint8_t> ghosts = system.halo().ghost_values<std::uint8_t>(before);
    for (Index i = 0; i < system.owned(); ++i) {
      if (!equation.is_active(i)) continue;
      for (const Index j : equation.matrix.local.columns_of(i)) near[i] |= before[j];
      for (const Index j : equation.matrix.remote.columns_of(i)) near[i] |= ghosts[j];
    }
    const Count last = std::exchange(reached, communicator.sum<Count>(std::ranges::count(near, 1)));
    // Communities fill up early, and then grow no more. A cube grows 2.1-fold at the fourth step.
    if (radius >= 4 && 2 * reached > 5 * last) return false;
    if (2 * reached > system.active_states()) return radius > inner_radius;
    if (radius == inner_radius) inner = reached;
  }
  return reached <= most_growth * inner;
}

}  // namespace valuerank
