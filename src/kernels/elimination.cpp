#include "valuerank/kernels/elimination.hpp"

namespace valuerank {

void Elimination::reset(Index size) {
  size_ = size;
  weights_.assign(static_cast<std::size_t>(size) * size, 0);
  leaks_.assign(size, 0);
}

void Elimination::solve(std::span<double> b) {
  for (Index k = size_ - 1; k >= 0; --k) {
    double pivot = leak(k);
    for (Index j = 0; j < k; ++j) pivot += weight(k, j);
    for (Index j = 0; j < k; ++j) weight(k, j) /= pivot;
    leak(k) /= pivot;
    b[k] /= pivot;
    // Whatever went to k now goes where k leads. What returns to its own row is never read.
    for (Index i = 0; i < k; ++i) {
      const double to_k = weight(i, k);
      if (to_k == 0) continue;
      for (Index j = 0; j < k; ++j) weight(i, j) += to_k * weight(k, j);
      leak(i) += to_k * leak(k);
      b[i] += to_k * b[k];
    }
  }
  for (Index k = 1; k < size_; ++k) {
    for (Index j = 0; j < k; ++j) b[k] += weight(k, j) * b[j];
  }
}

}  // namespace valuerank
