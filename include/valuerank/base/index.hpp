#pragma once

#include <fmt/core.h>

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

/// Narrows an integer, refusing the input by the name `what` where it does not fit.
template <class To, class From>
To checked_cast(From value, std::string_view what) {
  if (!std::in_range<To>(value)) {
    throw Error(Fault::bad_input, fmt::format("{} is {}, and this build's limit is {}", what, value,
                                              std::numeric_limits<To>::max()));
  }
  return static_cast<To>(value);
}

}  // namespace valuerank
