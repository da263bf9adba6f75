#pragma once

#include <fmt/format.h>

#include <string_view>

#include "valuerank/base/error.hpp"

namespace valuerank {

/// Refuses a discount or a damping outside [0, 1). All ranks must pass the same.
inline void require_below_one(double factor, std::string_view name) {
  if (!(factor >= 0 && factor < 1)) {
    throw SharedError(Fault::usage, fmt::format("the {} must be at least 0 and below 1", name));
  }
}

}  // namespace valuerank
