#pragma once

#include "cli/arguments.hpp"
#include "cli/summary.hpp"
#include "valuerank/io/stated_size.hpp"

namespace valuerank {

/// Such as "350 MB" or "1.5 GB".
std::string in_units(double bytes);

/// The memory of each rank, when advising how many to use.
double bytes_to_plan_for(const Arguments& arguments);

// What a run needs against what it has. All of these are collective.

/// The size of the model that the arguments name, where its spec or header tells.
std::optional<StatedSize> size_before_loading(const Communicator& communicator,
                                              const Arguments& arguments);

/// Refuses a run that cannot fit by that size, and warns of one that may not.
void require_memory_to_start(const Communicator& communicator, const Arguments& arguments);
/// The same once the model is loaded.
void require_memory_to_solve(const Arguments& arguments, const Model& model,
                             std::span<const double> rewards);
/// The same for what PT-Scotch needs beside the model.
void require_memory_for_scotch(const Arguments& arguments, const Model& model);

/// Why a model of this size cannot even be read here, if it cannot.
std::optional<std::string> obstacle_to_reading(const Communicator& communicator,
                                               const Arguments& arguments,
                                               const StatedSize& stated);

}  // namespace valuerank
