#pragma once

#include "pagerank/system.hpp"

namespace valuerank {

/// Collective. Whether the states within k steps of one state grow in number like a power of k, as
/// on a mesh or a road map, and not exponentially. Multigrid's coarse levels stay sparse only then.
bool is_mesh_like(const System& system);

}  // namespace valuerank
