#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "valuerank/model/memory_estimate.hpp"
#include "valuerank/model/sticky_walk.hpp"

namespace valuerank {

/// Whether `text` names a built-in model rather than a file: it starts with "gen:".
bool is_generator_spec(std::string_view text);

/// Collective. The model for a spec such as "gen:sticky-er,n=1e6,seed=1", where "gen:" may be left
/// out. It has rewards, its states count from 0, and it is the same to the last bit on any number
/// of ranks. Each row sums to 1 or is empty. A bad spec is a usage error.
Model generate(const Communicator& communicator, std::string_view spec);

/// Collective. Its size, without building it. Repeats count among the transitions.
ModelSize generated_size(const Communicator& communicator, std::string_view spec);

/// Whether `text` names a sticky walk, whose action in each state is a number in [0, 1).
bool is_sticky_spec(std::string_view text);

/// Collective. A sticky family's model under another stickiness, which is given for the owned
/// states.
Model generate_with_stickiness(const Communicator& communicator, std::string_view spec,
                               const std::function<Buffer<double>(const Partition&)>& stickiness);

/// Collective. The same for a sticky family, with the stickiness apart from the rewards.
StickyWalk generate_sticky_walk(const Communicator& communicator, std::string_view spec);

/// The families and their parameters, as lines for `--help`.
std::string generator_help();

}  // namespace valuerank
