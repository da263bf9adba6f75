#pragma once

#include <optional>

#include "classes/digraph.hpp"

namespace valuerank::scc {

/// Collective. For each owned node the leader of its class: a member that all of them agree on.
/// Empty if a search needs more than `most_rounds`.
std::optional<Buffer<Index>> find_leaders(const Digraph& graph, Count gather_bytes,
                                          Count most_rounds);

}  // namespace valuerank::scc
