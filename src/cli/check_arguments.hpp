#pragma once

#include "cli/arguments.hpp"

namespace valuerank {

/// Throws a usage error for numbers out of range, and for options that make no sense together.
void check_arguments(const Arguments& arguments);

}  // namespace valuerank
