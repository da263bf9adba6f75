#pragma once

#include <span>
#include <vector>

#include "pagerank/sweep_planning.hpp"
#include "pagerank/system.hpp"
#include "valuerank/kernels/sweep_layout.hpp"
#include "valuerank/kernels/vectors.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

/// Symmetric Gauss–Seidel sweeps over all ranks: every state gets a green light, backward and then
/// forward. In Eisenstat's form the two sweeps together read each entry once. With the splitting of
/// SweepLayout, the system (I - c·M)·d = R becomes
///
///     Â·y = (I - L)⁻¹·D⁻¹·R,   Â = (I - L)⁻¹·(I - L - U - E)·(I - U)⁻¹,   d = (I - U)⁻¹·y.
///
/// The sweeps leave an error of second order in L and U, but of first order in E. So where E
/// matters, both sides are multiplied by I + E. That reads E again and needs almost no more
/// messages, since both sweeps' ghosts are at hand. Many ranks then converge like one.
///
/// Vectors of `Real` have `length()` entries. All but the accessors are collective.
template <class Real>
class Sweeper {
 public:
  Sweeper(const System& system, const Tuning& tuning);

  [[nodiscard]] Index length() const { return layout_.length(); }
  Buffer<Real> take_earlier_entries() { return layout_.take_earlier_entries(); }
  /// Whether any rank's matrix is shaped like a mesh.
  [[nodiscard]] bool banded() const { return banded_; }
  /// The entries that a forward sweep reads a second time, over all ranks.
  [[nodiscard]] Count repeated_entries() const { return repeated_entries_; }

  /// out = (I - L)⁻¹·D⁻¹·scale·R
  void transform(std::span<const double> residual, double scale, std::span<Real> out);
  /// out = Â·y. The two must not overlap.
  void apply(std::span<const Real> y, std::span<Real> out);
  /// x += scale·(I - U)⁻¹·y
  void add_correction(std::span<const Real> y, double scale, std::span<double> x);

 private:
  // Calls prepare(block), solves the block, then calls finish(block).
  template <class Prepare, class Finish>
  void sweep(Direction direction, Prepare prepare, Finish finish);
  void send_stage(int stage, Round& round);

  template <class T>
  [[nodiscard]] std::span<T> part(std::span<T> vector, Index block) const {
    const Index first = layout_.first_row(block);
    return vector.subspan(first, layout_.first_row(block + 1) - first);
  }
  [[nodiscard]] std::span<Real> work() { return std::span(storage_).subspan(layout_.margin()); }

  const Halo& halo_;
  std::vector<Index> offsets_;
  bool banded_;
  SweepTraffic traffic_;
  SweepLayout<Real> layout_;
  Count repeated_entries_ = 0;
  Buffer<Real> storage_;
  Buffer<Real> outgoing_;
  VectorKernels<Real> vectors_ = VectorKernels<Real>::best();
};

}  // namespace valuerank
