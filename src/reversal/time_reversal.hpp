#pragma once

#include <span>

#include "pagerank/blocks/block.hpp"
#include "valuerank/model/chain.hpp"

namespace valuerank {

/// Collective over the block's ranks. The chain D⁻¹·Qᵀ·D/λ with D = diag(weights), as a PETSc
/// matrix.
///
/// For a closed class and its μ that is the time reversal P*. For a transient class and its ν it is
/// the time reversal of the Doob transform, which does not depend on the right eigenvector. Each
/// row is divided by its own sum, which is λ. No weight may be 0.
Chain time_reversal(const Block& block, std::span<const double> weights);

}  // namespace valuerank
