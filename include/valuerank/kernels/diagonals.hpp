#pragma once

#include <vector>

#include "valuerank/kernels/equation.hpp"

namespace valuerank {

/// The entries at one offset (column minus row), with a zero where a row has none.
struct Diagonal {
  Index offset;
  Buffer<float> weights;
};

/// The ascending offsets that between them hold nearly all of a matrix's local entries, as in a
/// mesh or a queueing network. None where the matrix has no such shape. Each is ±1 or at least
/// `simd_width` in size.
std::vector<Index> dominant_offsets(const Equation& equation);

/// x[i] += Σ weights[i]·x[i + offset] for i rising through [first, end), given negative offsets
/// with the nearest last. Both ends are multiples of `simd_width`, and x is finite wherever read.
void sweep_diagonals_forward(std::span<const Diagonal> diagonals, Index first, Index end, float* x);

/// The same for i falling, given positive offsets with the nearest last.
void sweep_diagonals_backward(std::span<const Diagonal> diagonals, Index first, Index end,
                              float* x);

}  // namespace valuerank
