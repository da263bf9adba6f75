#pragma once

#include "support/solver_settings.hpp"

namespace valuerank::test {

/// `auto` on each of its ways for classes of a few dozen states: dense elimination, sparse
/// elimination or sweeps as it sees fit, and no elimination at all.
inline std::vector<Setting> automatic_ways() {
  std::vector<Setting> settings{
      {"auto", {}}, {"auto, tiny", {}}, {"auto, in rounds", {}}, {"auto, iterating", {}}};
  for (const int k : {1, 2, 3}) {
    settings[k].options.tuning = tiny_sizes;
    settings[k].options.tuning.dense_states = 2;
  }
  settings[2].options.tuning.eliminated_states = 1000;
  settings[3].options.tuning.elimination_effort = 0;
  return settings;
}

/// Those, and every other method where classes are too large to eliminate.
inline std::vector<Setting> all_ways() {
  std::vector<Setting> settings = automatic_ways();
  for (const auto& [name, method] : method_names) {
    if (method == Method::automatic || method == Method::monte_carlo || method == Method::reversal)
      continue;
    SolverOptions& options = settings.emplace_back(Setting{std::string(name), {}}).options;
    options.method = method;
    options.tuning = tiny_sizes;
  }
  return settings;
}

}  // namespace valuerank::test
