#pragma once

#include <functional>
#include <string>

#include "valuerank/io/read_model.hpp"

namespace valuerank {

/// Collective. Refuses the first row that has entries but does not sum to 1. `place_of(id)`, which
/// may be collective too, says where that state stands in the input.
void require_stochastic_rows(const Model& model, const ReadOptions& options,
                             const std::function<std::string(const std::string&)>& place_of);

}  // namespace valuerank
