#pragma once

#include <string>
#include <vector>

#include "valuerank/pagerank/options.hpp"

namespace valuerank::test {

/// Sizes at which a model of a hundred states takes every path that a large one would.
inline constexpr Tuning tiny_sizes{.block_bits = 4,
                                   .stage_entries = 1,
                                   .most_stages = 5,
                                   .cached_length = 0,
                                   .passes_before_classes = 12,
                                   .eliminated_states = 3,
                                   .batch_entries = 24};

struct Setting {
  std::string name;
  SolverOptions options;
};

/// `auto`, push and RLGL, each at the default sizes and at tiny ones, RLGL with every schedule.
inline std::vector<Setting> own_methods() {
  std::vector<Setting> settings;
  const auto add = [&](const std::string& name, Method method) -> SolverOptions& {
    SolverOptions& options = settings.emplace_back(Setting{name, {}}).options;
    options.method = method;
    return options;
  };
  add("auto", Method::automatic);
  add("auto, tiny", Method::automatic).tuning = tiny_sizes;
  add("push", Method::push);
  add("push, tiny", Method::push).tuning = tiny_sizes;
  add("rlgl", Method::rlgl);
  for (const auto& [name, schedule] : schedule_names) {
    SolverOptions& options = add("rlgl, tiny, " + std::string(name), Method::rlgl);
    options.schedule = schedule;
    options.tuning = tiny_sizes;
  }
  return settings;
}

inline std::vector<Setting> all_methods() {
  std::vector<Setting> settings = own_methods();
  settings.emplace_back(Setting{"power", {}}).options.method = Method::power;
  settings.emplace_back(Setting{"gauss-seidel", {}}).options.method = Method::gauss_seidel;
  settings.emplace_back(Setting{"prioritized", {}}).options.method = Method::prioritized;
  settings.emplace_back(Setting{"petsc", {}}).options.method = Method::petsc;
  return settings;
}

}  // namespace valuerank::test
