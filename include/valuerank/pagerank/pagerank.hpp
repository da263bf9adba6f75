#pragma once

#include <optional>

#include "valuerank/model/chain.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

/// Where a node without out-edges sends its mass.
enum class Dangling { restart, uniform, stay };

inline constexpr std::array<std::pair<std::string_view, Dangling>, 3> dangling_names{{
    {"restart", Dangling::restart},
    {"uniform", Dangling::uniform},
    {"stay", Dangling::stay},
}};

struct PageRankProblem {
  double damping = 0.85;
  Dangling dangling = Dangling::restart;
  /// The owned nodes' restart weights, which need not sum to 1. Uniform unless given.
  std::optional<Buffer<double>> restart;
};

/// Collective. The PageRank of a walk whose empty rows are the dangling nodes. The walk is freed as
/// soon as it has been transposed. `initial` is an earlier answer to start from.
Solution pagerank(Chain walk, PageRankProblem problem, const SolverOptions& options,
                  std::optional<Buffer<double>> initial = {});

}  // namespace valuerank
