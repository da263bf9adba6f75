#include "verification/bellman.hpp"

namespace valuerank {

Verdict verify_until(const Graph& weights, std::span<const double> rewards,
                     std::span<const double> target, double discount,
                     std::span<const double> values, double tolerance) {
  const auto reward = [&](Index i) { return target[i] == 0 ? rewards[i] : 0; };
  if (discount < 1) {
    const Graph stopped = stopped_at(weights, target);
    return verify_values(stopped, tabulate<double>(stopped, reward), discount, values, tolerance);
  }
  const Buffer<char> may_miss = prospects_in(stopped_at(weights, target), target).may_miss;
  const Wide size = size_of(weights, values);
  Outflows flows(weights);
  return compare(
      flows,
      {flows, reward, [&](Index i) { return target[i] == 0 && may_miss[i] == 0 ? size : 0; }},
      exactly(weights, [&](Index i) { return may_miss[i] == 0 ? 0 : wide_infinity; }), values,
      tolerance);
}

Verdict verify_reach(const Graph& weights, std::span<const double> target,
                     std::span<const double> chances, double tolerance) {
  const Prospects prospects = prospects_in(stopped_at(weights, target), target);
  const auto scale = [&](Index i) {
    const bool open = prospects.may_hit[i] != 0 && prospects.may_miss[i] != 0;
    return open ? std::clamp<Wide>(chances[i], least_chance / 1e10, 1) : 0;
  };
  Outflows flows(weights);
  return compare(flows, {flows, [](Index /*i*/) { return 0; }, scale},
                 exactly(weights, [&](Index i) { return prospects.may_miss[i] == 0 ? 1 : 0; }),
                 chances, tolerance, true);
}

}  // namespace valuerank
