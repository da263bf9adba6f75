#pragma once

#include <optional>

#include "verification/balance.hpp"

namespace valuerank {

/// Collective. Solves a balance on one rank by elimination without subtraction, whose accuracy does
/// not depend on how stiff the chain is. `given` holds the values of the states that are not open.
/// Gives up on a balance that is too large, or whose numbers leave the range of `Wide`.
std::optional<Enclosure> eliminate(const Balance& balance, std::span<const Quad> f,
                                   const Buffer<Quad>& given);

}  // namespace valuerank
