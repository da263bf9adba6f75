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

// Sums run in the vectors' own precision over this many numbers, and in double beyond.
constexpr std::size_t chunk = 2048;

template <class Real, bool with_z>
Norms combine(std::span<Real> out, std::span<const Real> x, double a, std::span<const Real> y,
              double b, std::span<const Real> z) {
  const hn::CappedTag<Real, simd_width> d;
  const auto y_factor = hn::Set(d, static_cast<Real>(a));
  const auto z_factor = hn::Set(d, static_cast<Real>(b));
  auto greatest = hn::Zero(d);
  Norms norms;
  for (std::size_t start = 0; start < out.size(); start += chunk) {
    const std::size_t end = std::min(out.size(), start + chunk);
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
std::array<double, 2> dots(std::span<const Real> x, std::span<const Real> y,
                           std::span<const Real> z) {
  const hn::CappedTag<Real, simd_width> d;
  std::array<double, 2> sums{};
  for (std::size_t start = 0; start < x.size(); start += chunk) {
    const std::size_t end = std::min(x.size(), start + chunk);
    auto with_y = hn::Zero(d);
    auto with_z = hn::Zero(d);
    for (std::size_t i = start; i < end; i += hn::Lanes(d)) {
      const auto value = hn::LoadU(d, &x[i]);
      with_y = hn::MulAdd(value, hn::LoadU(d, &y[i]), with_y);
      with_z = hn::MulAdd(value, hn::LoadU(d, &z[i]), with_z);
    }
    sums[0] += hn::GetLane(hn::SumOfLanes(d, with_y));
    sums[1] += hn::GetLane(hn::SumOfLanes(d, with_z));
  }
  return sums;
}

template <class Real>
VectorKernels<Real> kernels() {
  return {add_scaled<Real>, combine<Real, true>, dots<Real>};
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
