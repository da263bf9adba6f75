#include "valuerank/model/memory_estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace valuerank {
namespace {

// The program, its libraries, MPI's buffers, and arrays rounded up to huge pages.
constexpr double fixed_per_rank = 100e6;
// More than any machine has, which ends the search for a model that fits on none.
constexpr int most_ranks = 1 << 24;

// Bytes for each. A scattered transition counts as a transition too.
struct Costs {
  double transition, scattered, row, state, ghost;
};
struct CostRange {
  Costs least, enough;
};

// Fitted below and above measured peaks. tests/cli/memory.py holds runs to them.
constexpr CostRange costs_of(Job job) {
  constexpr Costs model{12, 0, 4, 0, 0};
  constexpr Costs assembled{12, 0, 4, 16, 4};
  constexpr Costs budget{26, 0, 0, 64, 64};
  switch (job) {
    case Job::read:
      return {model, {20, 0, 16, 48, 0}};
    case Job::discounted:
      return {assembled, budget};
    case Job::swept:
      return {{12, 4, 4, 56, 12}, budget};
    case Job::by_petsc:
      return {assembled, {30, 0, 0, 160, 128}};
    case Job::undiscounted:
      return {assembled, {26, 0, 0, 208, 80}};
    case Job::stationary:
      return {assembled, {44, 0, 0, 256, 96}};
    case Job::solve_discounted:
      return {assembled, {26, 0, 16, 64, 64}};
    case Job::solve_undiscounted:
      return {assembled, {60, 0, 64, 320, 128}};
    case Job::verify_undiscounted:
      return {assembled, {44, 0, 64, 400, 160}};
  }
  return {};
}

// As if the scattered transitions led anywhere, which no skewed graph exceeds.
double ghosts_of(double states, double scattered_transitions, int ranks) {
  if (states == 0) return 0;
  return states * (ranks - 1) * -std::expm1(-scattered_transitions / ranks / states);
}

double bytes_at(const Costs& costs, const ModelSize& size, double scattered_share, int ranks) {
  constexpr double wider_index = sizeof(Index) - 4.0;
  const double scattered = scattered_share * size.transitions;
  // The costs are those with 32-bit indices, of which each copy of an entry holds one.
  const double copies = std::floor(costs.transition / 12);
  return (costs.transition + copies * wider_index) * size.transitions +
         costs.scattered * scattered + costs.row * size.rows + costs.state * size.states +
         costs.ghost * ghosts_of(size.states, scattered, ranks);
}

}  // namespace

ModelSize ModelSize::of(const Model& model) {
  const Partition& partition = model.partition;
  const SparseRows& rows = model.rows;
  // A mesh's neighbours are nearer than this, and make few ghosts on any sensible number of ranks.
  const Index near = partition.states() / 256;
  const Count stride = rows.offsets.back() / 10007 + 1;
  Count far = 0;
  for (Count k = 0, state = 0; k < rows.offsets.back(); k += stride) {
    while (rows.offsets[model.first_row(static_cast<Index>(state + 1))] <= k) ++state;
    if (std::abs(rows.columns[k] - partition.first() - state) > near) far += stride;
  }
  std::array<double, 3> sums{1.0 * rows.rows(), 1.0 * rows.offsets.back(), 1.0 * far};
  model.communicator().sum_each<double>(sums);
  return {static_cast<double>(partition.states()), sums[0], sums[1],
          sums[2] / std::max({sums[1], sums[2], 1.0})};
}

MemoryEstimate estimate_memory(Job job, const ModelSize& size, int ranks) {
  const CostRange costs = costs_of(job);
  return {bytes_at(costs.least, size, size.scattered.value_or(0), ranks),
          bytes_at(costs.enough, size, size.scattered.value_or(1), ranks) + fixed_per_rank * ranks};
}

int ranks_for_indices(const ModelSize& size) {
  const double parts = size.transitions / static_cast<double>(std::numeric_limits<Index>::max());
  return static_cast<int>(std::clamp<double>(std::ceil(parts), 1, most_ranks));
}

int estimate_ranks(Job job, const ModelSize& size, double bytes_per_rank) {
  // The ranks' parts are only about equal.
  ModelSize uneven = size;
  uneven.transitions *= 1.25;
  int ranks = ranks_for_indices(uneven);
  while (ranks < most_ranks && estimate_memory(job, size, ranks).enough > bytes_per_rank * ranks) {
    ranks += 1 + ranks / 1000;
  }
  return ranks;
}

}  // namespace valuerank
