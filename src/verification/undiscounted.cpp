// Each criterion settles some states by the graph or class by class. The others are transient, and
// follow from those.

#include "verification/distributions.hpp"
#include "verification/encloser.hpp"
#include "verification/findings.hpp"

namespace valuerank {
namespace {

// The least probability that must have correct digits.
constexpr Wide least_chance = 1e-290;
// A gain this small, relative to the mean |reward|, may pass for 0.
constexpr Wide negligible_gain = 1e-12;

// The Bellman equation v = r + P·v in the open states.
class Bellman {
 public:
  Bellman(Flows& flows, const std::function<Quad(Index)>& reward,
          const std::function<Wide(Index)>& scale)
      : flows_(flows),
        balance_{flows.graph, flows.moving, tabulate<Wide>(flows.graph, scale)},
        f_(tabulate<Quad>(flows.graph, [&](Index i) { return reward(i) * flows.total[i]; })) {}

  // Collective. Encloses r + P·v - v.
  Enclosure surplus(const Buffer<Quad>& v) {
    ++flows_.work;
    const Graph& graph = flows_.graph;
    const Buffer<Residual> r = residuals(balance_, f_, v);
    return {tabulate<Quad>(graph, [&](Index i) { return r[i].value / flows_.total[i]; }),
            tabulate<Wide>(graph, [&](Index i) { return r[i].rounding(graph) / flows_.total[i]; })};
  }

  // Collective. Fills in the open states, starting from what is claimed of them.
  Enclosure complete(Enclosure given, std::span<const double> claimed, Wide precision) {
    const Graph& graph = flows_.graph;
    if (!any_state(graph, [&](Index i) { return balance_.is_open(i); })) return given;
    for (Index i = 0; i < std::ssize(claimed); ++i) {
      if (balance_.is_open(i)) given.centre[i] = std::isfinite(claimed[i]) ? claimed[i] : 0;
    }
    // An open state averages over the others, and so over their errors.
    const Wide inherited = largest(graph, [&](Index i) { return given.doubt[i]; });
    Enclosure found =
        Encloser(balance_, flows_.work).enclose(f_, std::move(given.centre), precision);
    for (Index i = 0; i < std::ssize(claimed); ++i) {
      found.doubt[i] += balance_.is_open(i) ? inherited : given.doubt[i];
    }
    return found;
  }

 private:
  Flows& flows_;
  Balance balance_;
  Buffer<Quad> f_;
};

Enclosure exactly(const Graph& graph, const std::function<Quad(Index)>& value_of) {
  return {tabulate<Quad>(graph, value_of), Buffer<Wide>(graph.partition().owned(), 0)};
}

// Collective. The largest finite magnitude, but above 0.
Wide size_of(const Graph& graph, std::span<const double> values) {
  const Wide size =
      largest(graph, [&](Index i) { return std::isfinite(values[i]) ? std::abs(values[i]) : 0; });
  return std::max<Wide>(size, std::numeric_limits<double>::denorm_min());
}

// Collective. Completes `truth` and holds the values against it.
Verdict compare(Flows& flows, Bellman bellman, Enclosure truth, std::span<const double> values,
                double tolerance, bool each_relative = false) {
  const Graph& graph = flows.graph;
  Wide residual = 0;
  for (const Quad r : bellman.surplus(Buffer<Quad>(values.begin(), values.end())).centre) {
    residual += is_finite(r) ? static_cast<Wide>(magnitude(r)) : wide_infinity;
  }
  const bool misplaced = any_state(graph, [&](Index i) {
    return values[i] != truth.centre[i] &&
           !(std::isfinite(values[i]) && is_finite(truth.centre[i]));
  });
  if (!misplaced) truth = bellman.complete(std::move(truth), values, sharpness * tolerance);

  const auto least = [&](Index i) {
    const bool known = is_finite(truth.centre[i]);
    return known ? static_cast<Wide>(magnitude(truth.centre[i])) - truth.doubt[i] : 0;
  };
  const Wide absolute = tolerance * largest(graph, least);
  const auto allowed = [&](Index i) {
    if (!each_relative) return absolute;
    const Wide relative = 100 * tolerance * std::max<Wide>(least(i), 0);
    return std::min(absolute, std::max(relative, least_chance - std::abs(values[i])));
  };
  const Verdict verdict = conclude(
      flows, graph.communicator().sum(residual),
      [&](Index i) { return distance(values[i], truth.centre[i]); },
      [&](Index i) { return truth.doubt[i]; }, allowed);
  const bool only_relative = !verdict.within_tolerance && verdict.objection.empty() &&
                             each_relative && verdict.error_bound <= absolute;
  return unless(misplaced, "it is not infinite exactly where the truth is",
                unless(only_relative, "a small probability has wrong digits", verdict));
}

// Collective. The chain that stops at the target.
Graph stopped_at(const Graph& weights, std::span<const double> target) {
  return subgraph(weights, [&](Index i, Index /*slot*/) { return target[i] == 0; });
}

struct Prospects {
  Buffer<char> may_hit, may_miss;
};

// Collective.
Prospects prospects_in(const Graph& stopped, std::span<const double> target) {
  Buffer<char> may_hit = leading_to(stopped, [&](Index i) { return target[i] != 0; });
  Buffer<char> may_miss = leading_to(stopped, [&](Index i) { return may_hit[i] == 0; });
  return {std::move(may_hit), std::move(may_miss)};
}

// Collective. The bias of the `level` classes, whose gain is about 0, and 0 elsewhere.
Enclosure bias_of(Flows& flows, const Equilibrium& equilibrium, const Enclosure& gain,
                  const StateTest& level, std::span<const double> rewards,
                  std::span<const double> values, double tolerance) {
  const Graph& graph = flows.graph;
  const Wide size = size_of(graph, values);
  const auto scale = [&](Index i) { return level(i) && !equilibrium.is_pin(i) ? size : 0; };
  const auto until_pin = [&](const std::function<Quad(Index)>& reward,
                             std::span<const double> start) {
    return Bellman(flows, reward, scale)
        .complete(exactly(graph, [&](Index i) { return level(i) ? start[i] : 0; }), start,
                  sharpness * tolerance);
  };
  Enclosure bias = until_pin([&](Index i) { return rewards[i] - gain.centre[i]; }, values);
  const Enclosure drift =
      until_pin([&](Index i) { return gain.doubt[i]; }, Buffer<double>(values.size(), 0));
  const Wide doubt =
      largest(graph, [&](Index i) { return bias.doubt[i] + drift.centre[i] + drift.doubt[i]; });
  const Enclosure mean = equilibrium.mean([&](Index i) { return bias.centre[i]; });
  for (Index i = 0; i < std::ssize(values); ++i) {
    bias.centre[i] -= mean.centre[i];
    bias.doubt[i] = level(i) ? 2 * doubt + mean.doubt[i] : 0;
  }
  return bias;
}

}  // namespace

Verdict verify_until(const Graph& weights, std::span<const double> rewards,
                     std::span<const double> target, double discount,
                     std::span<const double> values, double tolerance) {
  const Graph stopped = stopped_at(weights, target);
  const auto reward = [&](Index i) { return target[i] == 0 ? rewards[i] : 0; };
  if (discount < 1) {
    return verify_values(stopped, tabulate<double>(stopped, reward), discount, values, tolerance);
  }
  const Buffer<char> may_miss = prospects_in(stopped, target).may_miss;
  const Wide size = size_of(stopped, values);
  Flows flows(stopped);
  return compare(
      flows,
      {flows, reward, [&](Index i) { return target[i] == 0 && may_miss[i] == 0 ? size : 0; }},
      exactly(stopped, [&](Index i) { return may_miss[i] == 0 ? 0 : wide_infinity; }), values,
      tolerance);
}

Verdict verify_reach(const Graph& weights, std::span<const double> target,
                     std::span<const double> chances, double tolerance) {
  const Prospects prospects = prospects_in(stopped_at(weights, target), target);
  const auto scale = [&](Index i) {
    const bool open = prospects.may_hit[i] != 0 && prospects.may_miss[i] != 0;
    return open ? std::clamp<Wide>(chances[i], least_chance / 1e10, 1) : 0;
  };
  Flows flows(weights);
  return compare(flows, {flows, [](Index /*i*/) { return 0; }, scale},
                 exactly(weights, [&](Index i) { return prospects.may_miss[i] == 0 ? 1 : 0; }),
                 chances, tolerance, true);
}

Verdict verify_total(const Graph& weights, std::span<const double> rewards,
                     std::span<const double> values, double tolerance) {
  Flows flows(weights);
  const Classes classes = find_classes(weights);
  const auto closed_class_has = [&](const StateTest& test) {
    return over_classes<int>(
        weights, classes, [&](Index i) { return classes.level[i] == 0 && test(i); }, std::bit_or());
  };
  Buffer<int> rises = closed_class_has([&](Index i) { return rewards[i] > 0; });
  Buffer<int> falls = closed_class_has([&](Index i) { return rewards[i] < 0; });
  Enclosure truth = exactly(weights, [](Index /*i*/) { return 0; });

  const auto mixed = [&](Index i) { return rises[i] != 0 && falls[i] != 0; };
  if (any_state(weights, mixed)) {
    const Equilibrium equilibrium(flows, classes, mixed, 1e-22);
    const Enclosure gain = equilibrium.mean([&](Index i) { return rewards[i]; });
    const Enclosure typical = equilibrium.mean([&](Index i) { return std::abs(rewards[i]); });
    const Buffer<int> has_infinity =
        closed_class_has([&](Index i) { return std::isinf(values[i]); });
    Buffer<char> level(values.size(), 0);
    bool undecided = false;
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (!mixed(i)) continue;
      const Quad size = magnitude(gain.centre[i]);
      const bool negligible = size + gain.doubt[i] <= negligible_gain * typical.centre[i];
      const bool has_sign = size > gain.doubt[i];
      // Where the gain is both, either reading is right.
      const bool infinite = has_sign && (!negligible || has_infinity[i] != 0);
      undecided = undecided || (!negligible && !has_sign);
      level[i] = infinite ? 0 : 1;
      rises[i] = infinite && gain.centre[i] > 0 ? 1 : 0;
      falls[i] = infinite && gain.centre[i] < 0 ? 1 : 0;
    }
    if (weights.communicator().any(undecided)) {
      const auto none = [](Index /*i*/) { return Wide{0}; };
      return conclude(
          flows, wide_infinity, none, [](Index /*i*/) { return wide_infinity; }, none);
    }
    const auto is_level = [&](Index i) { return level[i] != 0 && has_infinity[i] == 0; };
    truth = bias_of(flows, equilibrium, gain, is_level, rewards, values, tolerance);
  }

  const Buffer<char> up = leading_to(weights, [&](Index i) { return rises[i] != 0; });
  const Buffer<char> down = leading_to(weights, [&](Index i) { return falls[i] != 0; });
  for (Index i = 0; i < std::ssize(values); ++i) {
    // Both together give NaN, which no value equals.
    if (up[i] != 0) truth.centre[i] += wide_infinity;
    if (down[i] != 0) truth.centre[i] -= wide_infinity;
  }
  const Wide size = size_of(weights, values);
  Bellman bellman(
      flows, [&](Index i) { return rewards[i]; },
      [&](Index i) { return classes.level[i] > 0 && is_finite(truth.centre[i]) ? size : 0; });
  return compare(flows, std::move(bellman), std::move(truth), values, tolerance);
}

Verdict verify_average(const Graph& weights, std::span<const double> rewards,
                       std::span<const double> gain, std::span<const double> bias,
                       double tolerance) {
  Flows flows(weights);
  const Classes classes = find_classes(weights);
  const auto recurrent = [&](Index i) { return classes.level[i] == 0; };
  const Wide size = size_of(weights, rewards);
  const Wide allowed = tolerance * size;

  const Enclosure step =
      Bellman(
          flows, [&](Index i) { return rewards[i]; }, [](Index /*i*/) { return 1; })
          .surplus(Buffer<Quad>(bias.begin(), bias.end()));
  const auto miss = [&](Index i) { return distance(gain[i], step.centre[i]) + step.doubt[i]; };
  Wide residual = 0;
  for (Index i = 0; i < std::ssize(gain); ++i) residual += miss(i);

  // A recurrent class's gain is a mean of r + P·bias - bias over it, whatever the bias.
  const auto extreme = [&](int sign) {
    return over_classes<Quad>(
        weights, classes, [&](Index i) { return sign * step.centre[i] + step.doubt[i]; },
        [](Quad a, Quad b) { return std::max(a, b); });
  };
  const Buffer<Quad> above = extreme(1);
  const Buffer<Quad> below = extreme(-1);
  const Equilibrium equilibrium(flows, classes, recurrent, sharpness * tolerance);
  Enclosure truth = equilibrium.mean([&](Index i) { return rewards[i]; });
  for (Index i = 0; i < std::ssize(gain); ++i) {
    const auto radius = static_cast<Wide>((above[i] + below[i]) / 2);
    if (!recurrent(i) || !(radius < truth.doubt[i])) continue;
    truth.centre[i] = (above[i] - below[i]) / 2;
    truth.doubt[i] = radius;
  }

  // A transient state's gain is a mean of theirs, which needs no solving where they all agree.
  const auto farthest = [&](int sign) {
    return largest(weights,
                   [&](Index i) {
                     return recurrent(i) ? size + sign * truth.centre[i] + truth.doubt[i] : 0;
                   }) -
           size;
  };
  const Wide highest = farthest(1);
  const Wide lowest = -farthest(-1);
  const auto outside = [&](Index i) {
    return !recurrent(i) && std::max(highest - gain[i], gain[i] - lowest) > allowed;
  };
  if (any_state(weights, outside)) {
    truth =
        Bellman(
            flows, [](Index /*i*/) { return 0; }, [&](Index i) { return recurrent(i) ? 0 : size; })
            .complete(std::move(truth), gain, sharpness * tolerance);
  } else {
    for (Index i = 0; i < std::ssize(gain); ++i) {
      if (recurrent(i)) continue;
      truth.centre[i] = (highest + lowest) / 2;
      truth.doubt[i] = (highest - lowest) / 2 + 4 * wide_epsilon * size;
    }
  }

  Verdict verdict = conclude(
      flows, weights.communicator().sum(residual),
      [&](Index i) { return distance(gain[i], truth.centre[i]); },
      [&](Index i) { return truth.doubt[i]; }, [&](Index /*i*/) { return allowed; });
  // This is what shares within the tolerance could leave of the mean.
  const Wide allowed_mean = tolerance * std::max(size, size_of(weights, bias));
  const Enclosure mean = equilibrium.mean([&](Index i) { return bias[i]; });
  const auto shifted = [&](Index i) {
    return magnitude(mean.centre[i]) - mean.doubt[i] > allowed_mean;
  };
  verdict = unless(any_state(weights, shifted),
                   "its bias does not have mean 0 in each recurrent class", verdict);
  return unless(largest(weights, miss) > allowed, "its gain and bias do not satisfy their equation",
                verdict);
}

}  // namespace valuerank
