#pragma once

#include <string>
#include <string_view>

#include "valuerank/model/state_ids.hpp"
#include "valuerank/parallel/partition.hpp"

namespace valuerank {

// Each of these is collective, and returns one number per owned state. Tables are CSV files, plain
// or compressed, that list a state at most once.

/// The columns `state,reward`. A state that is left out has reward 0.
Buffer<double> read_rewards(const std::string& path, const Partition& partition,
                            const StateIds& ids);

/// The columns `node,weight` or `state,weight`: not negative, not all 0, and not normalised.
Buffer<double> read_restart(const std::string& path, const Partition& partition,
                            const StateIds& ids);

/// One column of a result. Every state must be listed, and values may be infinite.
Buffer<double> read_value_column(const std::string& path, const Partition& partition,
                                 const StateIds& ids, const std::string& column = "value");

/// 1 on the states of a comma-separated list of ids, such as "30,4037", and 0 elsewhere.
Buffer<double> indicator_of_set(std::string_view set, const Partition& partition,
                                const StateIds& ids);

}  // namespace valuerank
