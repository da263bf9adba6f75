#pragma once

#include "cli/memory_needs.hpp"

namespace valuerank {

/// Collective. Tells the memory and the ranks that each kind of job needs for a model of this size.
void describe_needs(const Communicator& communicator, const Arguments& arguments,
                    const ModelSize& size, Summary& summary);

}  // namespace valuerank
