#pragma once

#include <fmt/core.h>
#if FMT_VERSION >= 110000  // format and join have moved to a header that is slower to compile.
#include <fmt/ranges.h>
#endif

#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "valuerank/base/error.hpp"

namespace valuerank {

/// A state's number, or a position in one rank's entries. As wide as PETSc's indices, so that the
/// kernels and PETSc share arrays.
#ifdef VALUERANK_64BIT_INDICES
using Index = std::int64_t;
#else
using Index = std::int32_t;
#endif

/// A total over all ranks, which may outgrow `Index`.
using Count = std::int64_t;

/// Refuses the input because `what` is `value`, beyond `limit`, and says what would help.
[[noreturn]] void refuse_as_too_large(std::string_view what, double value, Count limit);

/// Narrows an integer, refusing the input by the name `what` where it does not fit.
template <class To, class From>
To checked_cast(From value, std::string_view what) {
  if (!std::in_range<To>(value)) {
    refuse_as_too_large(what, static_cast<double>(value), std::numeric_limits<To>::max());
  }
  return static_cast<To>(value);
}

}  // namespace valuerank
