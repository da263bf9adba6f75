#include "valuerank/kernels/vectors.hpp"

#include <algorithm>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

// Highway compiles this file once per instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace valuerank::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real, bool with_z>
Norms combine(std::span<Real> out, std::span<const Real> x, double a, std::span<const Real> y,
              double b, std::span<const Real> z) {
  const hn::CappedTag<Real, simd_width> d;
  const auto y_factor = hn::Set(d, static_cast<Real>(a));
  const auto z_factor = hn::Set(d, static_cast<Real>(b));
  auto greatest = hn::Zero(d);
  Norms norms;
  for (std::size_t start = 0; start < out.size(); start += dot_period) {
    const std::size_t end = std::min(out.size(), start + dot_period);
    auto sum = hn::Zero(d);
    for (std::size_t i = start; i < end; i += hn::Lanes(d)) {
      auto value = hn::MulAdd(y_factor, hn::LoadU(d, &y[i]), hn::LoadU(d, &x[i]));
      if constexpr (with_z) value = hn::MulAdd(z_factor, hn::LoadU(d, &z[i]), value);
      hn::StoreU(value, d, &out[i]);
      greatest = hn::Max(greatest, hn::Abs(value));
      sum = hn::Add(sum, hn::Abs(value));
    }
    norms.sum += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  norms.greatest = hn::GetLane(hn::MaxOfLanes(d, greatest));
  return norms;
}

template <class Real>
Norms add_scaled(std::span<Real> out, std::span<const Real> x, double a, std::span<const Real> y) {
  return combine<Real, false>(out, x, a, y, 0, {});
}

template <class Real>
double dot(std::span<const Real> x, std::span<const Real> y) {
  const hn::CappedTag<Real, simd_width> d;
  double total = 0;
  for (std::size_t start = 0; start < x.size(); start += dot_period) {
    const std::size_t length = std::min<std::size_t>(x.size() - start, dot_period);
    const Real* other = y.data() + (y.size() == x.size() ? start : 0);
    auto sum = hn::Zero(d);
    for (std::size_t i = 0; i < length; i += hn::Lanes(d)) {
      sum = hn::MulAdd(hn::LoadU(d, &x[start + i]), hn::LoadU(d, other + i), sum);
    }
    total += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  return total;
}

template <class Real>
VectorKernels<Real> kernels() {
  return {add_scaled<Real>, combine<Real, true>, dot<Real>};
}

}  // namespace

VectorKernels<float> float_kernels() { return kernels<float>(); }
VectorKernels<double> double_kernels() { return kernels<double>(); }

}  // namespace valuerank::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace valuerank {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <class Real>
VectorKernels<Real> VectorKernels<Real>::best() {
  if constexpr (std::is_same_v<Real, float>) {
    return HWY_DYNAMIC_DISPATCH(float_kernels)();
  } else {
    return HWY_DYNAMIC_DISPATCH(double_kernels)();
  }
}

template struct VectorKernels<float>;
template struct VectorKernels<double>;

#ifdef __SSE2__
FlushTinyToZero::FlushTinyToZero() : saved_(_mm_getcsr()) {
  _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON);
}
FlushTinyToZero::~FlushTinyToZero() { _mm_setcsr(saved_); }
#else
FlushTinyToZero::FlushTinyToZero() = default;
FlushTinyToZero::~FlushTinyToZero() = default;
#endif

}  // namespace valuerank
#endif
