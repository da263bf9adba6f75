#pragma once

#include "pagerank/iterate.hpp"
#include "valuerank/kernels/cash_flow.hpp"

namespace valuerank {

/// Collective. The weights that turn a residual into RLGL's cash, with a mean of about 1.
///
/// For mass they are exactly 1. For values they are a rough (quasi-)stationary distribution: the
/// exact one costs more than the values do, and may underflow. None is zero in an active state.
Buffer<float> stationary_weights(const CashFlow& flow, const Iterate& iterate);

}  // namespace valuerank
