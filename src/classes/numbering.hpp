#pragma once

#include <span>

#include "classes/tarjan.hpp"
#include "valuerank/classes/classes.hpp"

namespace valuerank::scc {

/// Collective. Numbers the nodes that are their own leaders, in order, and replaces each owned
/// node's leader by its number. Returns who owns which number.
Partition number_leaders(const Partition& partition, std::span<Index> leaders);

/// The result for a graph that lies on one rank.
Classes number_classes(LocalClasses found);

/// Collective. The result where each class is one of `nodes`, given the node of each owned state
/// and the level of each owned node.
Classes number_classes(const Partition& states, std::span<const Index> node_of,
                       const Partition& nodes, std::span<const Index> levels);

}  // namespace valuerank::scc
