#include "valuerank/evaluation/discounted.hpp"

#include <algorithm>
#include <cmath>

#include "evaluation/class_step.hpp"
#include "valuerank/pagerank/solve.hpp"
#include "valuerank/reversal/stationary.hpp"

namespace valuerank {

Solution evaluate_discounted(const Chain& chain, std::span<const double> rewards, double discount,
                             const SolverOptions& options, std::optional<Buffer<double>> initial) {
  const Graph& graph = chain.transitions();
  double largest = 0;
  graph.communicator().agree([&] {
    if (!(discount >= 0 && discount < 1)) {
      throw Error(Fault::usage, "the discount must be at least 0 and below 1");
    }
    for (const double reward : rewards) {
      if (!(std::abs(reward) <= largest_value * (1 - discount))) {
        throw Error(Fault::bad_input,
                    fmt::format("a reward of {} could lead to values beyond the limit of {}; scale "
                                "the rewards down",
                                reward, largest_value));
      }
      largest = std::max(largest, std::abs(reward));
    }
  });

  if (initial) {
    // No value lies outside this range, so a start that does is only further off.
    const double reach = graph.communicator().max(largest) / (1 - discount);
    for (double& value : *initial) value = std::isnan(value) ? 0 : std::clamp(value, -reach, reach);
  }
  SolverOptions informed = options;
  std::optional<Buffer<double>> weights;
  if (options.method == Method::rlgl && !options.stationary) weights = reversible_weights(chain);
  if (weights) informed.stationary = *weights;
  return solve_fixed_point(graph, Unknowns::values, discount, rewards,
                           initial ? std::move(*initial) : Buffer<double>(rewards.size(), 0),
                           informed);
}

}  // namespace valuerank
