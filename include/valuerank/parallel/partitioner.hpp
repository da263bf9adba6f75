#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "valuerank/base/sparse_rows.hpp"
#include "valuerank/parallel/partition.hpp"

namespace valuerank {

/// How the states are divided among the ranks.
enum class Partitioner {
  blocks,  ///< Each rank has a range of them, in the order of the input.
  scotch   ///< PT-Scotch looks for parts with few transitions between them.
};

inline constexpr std::array<std::pair<std::string_view, Partitioner>, 3> partitioner_names{{
    {"blocks", Partitioner::blocks},
    {"scotch", Partitioner::scotch},
    {"ptscotch", Partitioner::scotch},
}};

/// Throws a shared usage error unless this build's PETSc has a PT-Scotch that it can call.
void require_scotch();

/// Throws a shared error unless PT-Scotch can count a graph whose loads, or whose edges' weights in
/// one direction, sum to `total_load`.
void require_scotch_can_count(Count total_load);

/// Collective. A rank for each owned node, such that the ranks' `loads` are about equal and the
/// edges between ranks weigh little. Every rank must own a node. `edges` are symmetric and tidy,
/// with global columns, whole weights and no loops.
Buffer<int> scotch_ranks(const Partition& partition, SparseRows edges,
                         std::span<const Index> loads);

}  // namespace valuerank
