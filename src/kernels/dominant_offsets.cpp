#include <algorithm>
#include <cstdlib>

#include "valuerank/base/random.hpp"
#include "valuerank/kernels/diagonals.hpp"
#include "valuerank/kernels/vectors.hpp"

namespace valuerank {

std::vector<Index> dominant_offsets(const Equation& equation) {
  constexpr Index sample_size = 256;
  constexpr Index most_diagonals = 64;
  // A diagonal that is emptier than this takes more memory than its entries would in a tile.
  constexpr double least_filling = 0.45;
  // Nearby entries off the diagonals are lagged, which slows convergence.
  constexpr double least_coverage = 0.97;

  const RowsView& local = equation.matrix.local;
  const Index samples = std::min(sample_size, local.rows());
  KeyedRandom random(0, 0, 0);
  std::vector<Index> seen;
  Count entries = 0;
  for (Index k = 0; k < samples; ++k) {
    const Index row = samples == local.rows() ? k : random.below(local.rows());
    if (!equation.is_active(row)) continue;
    if (local.length(row) > most_diagonals) return {};
    for (const Index column : local.columns_of(row)) {
      const Index distance = std::abs(column - row);
      if (distance > 0) ++entries;
      if (distance == 1 || distance >= simd_width) seen.push_back(column - row);
    }
  }

  std::ranges::sort(seen);
  std::vector<Index> offsets;
  Count covered = 0;
  for (auto run = seen.begin(); run != seen.end();) {
    const auto run_end = std::upper_bound(run, seen.end(), *run);
    if (run_end - run >= least_filling * samples) {
      offsets.push_back(*run);
      covered += run_end - run;
    }
    run = run_end;
  }
  if (covered < least_coverage * entries) return {};
  return offsets;
}

}  // namespace valuerank
