#include <cmath>

#include "generators/family.hpp"

namespace valuerank::generators {
namespace {

constexpr int events = 3;

ModelSize size(const Settings& settings) {
  return ModelSize::uniform(std::pow(side_of(settings), 2), 1, events, 0);
}

// With a jobs in the first queue and b in the second, the state is a·places + b.
Model build(const Communicator& communicator, const Settings& settings) {
  const Partition partition = share_states(communicator, size(settings));
  const auto places = static_cast<Index>(side_of(settings));
  const long double total_rate = static_cast<long double>(settings.at("arrival")) +
                                 settings.at("service1") + settings.at("service2");
  const double arrival = settings.at("arrival") / static_cast<double>(total_rate);
  const double service1 = settings.at("service1") / static_cast<double>(total_rate);
  const double service2 = settings.at("service2") / static_cast<double>(total_rate);

  const auto fill_row = [&](Index state, SparseRows& rows) {
    const Index a = state / places;
    const Index b = state % places;
    rows.add(a > 0 && b + 1 < places ? state - places + 1 : state, service1);
    rows.add(b > 0 ? state - 1 : state, service2);
    rows.add(a + 1 < places ? state + places : state, arrival);
  };
  SparseRows rows = make_rows(partition, Count{partition.owned()} * events, fill_row);
  const auto minus_jobs = [&](Index state) { return -(state / places + state % places); };
  return make_model(partition, std::move(rows), per_state(partition, minus_jobs));
}

Parameter rate(std::string_view name, double preset, std::string_view meaning) {
  return {name, Parameter::Kind::real, preset, 1e-12, 1e12, meaning};
}

}  // namespace

Family tandem_family() {
  return {"tandem",
          "two queues in a row, each of sqrt(n) places; the reward is minus the jobs waiting",
          {rate("arrival", 0.3, "rate of arrivals; the three rates are scaled to sum to 1"),
           rate("service1", 0.35, "rate of the first server"),
           rate("service2", 0.35, "rate of the second server")},
          size,
          build};
}

}  // namespace valuerank::generators
