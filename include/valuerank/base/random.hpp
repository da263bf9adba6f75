#pragma once

#include <Random123/philox.h>

#include <cstdint>

namespace valuerank {

/// The random numbers of one item (a state, an edge). They depend on the seed, the purpose and the
/// item alone, so whichever rank asks gets the same ones.
class KeyedRandom {
 public:
  KeyedRandom(std::uint64_t seed, std::uint64_t purpose, std::uint64_t item)
      : key_{{seed, purpose}}, counter_{{item, 0, 0, 0}} {}

  std::uint64_t bits() {
    if (used_ == block_.size()) {
      block_ = Generator()(counter_, key_);
      ++counter_[1];
      used_ = 0;
    }
    return block_[used_++];
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Uniform among 0, ..., limit - 1.
  template <class Integer>
  Integer below(Integer limit) {
    return static_cast<Integer>((static_cast<__uint128_t>(bits()) * limit) >> 64U);
  }

 private:
  using Generator = r123::Philox4x64;
  Generator::key_type key_;
  Generator::ctr_type counter_;
  Generator::ctr_type block_{};
  std::size_t used_ = 4;
};

}  // namespace valuerank
