// R-MAT (Chakrabarti, Zhan and Faloutsos, 2004) picks each bit of an edge's source and target
// together. Here a row draws its own degree and then its targets given its bits, so no edge
// travels.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "generators/family.hpp"
#include "generators/shuffle.hpp"

namespace valuerank::generators {
namespace {

// The chance of each pair (source bit, target bit).
constexpr double p00 = 0.57;
constexpr double p01 = 0.19;
constexpr double p10 = 0.19;
constexpr double p11 = 0.05;

// Knuth's method, in parts small enough for exp(-mean) to be a double.
Index draw_poisson(KeyedRandom random, double mean) {
  constexpr double largest_part = 500;
  Index count = 0;
  while (mean > 0) {
    const double floor = std::exp(-std::min(mean, largest_part));
    double product = random.uniform();
    for (; product > floor; ++count) product *= random.uniform();
    mean -= largest_part;
  }
  return count;
}

// The distribution of edges among `nodes` nodes, before their ids are shuffled.
class EdgeDistribution {
 public:
  explicit EdgeDistribution(Index nodes)
      : nodes_(nodes), bits_(static_cast<int>(std::bit_width(nodes_ - 1))) {
    for (int ones = 0; ones <= bits_; ++ones) {
      chance_by_ones_.push_back(std::pow(p10 + p11, ones) * std::pow(p00 + p01, bits_ - ones));
    }
    for (std::uint64_t node = 0; node < nodes_;) {
      // The aligned block of ids from here on, whose low bits are free.
      const std::uint64_t block = std::bit_floor(nodes_ - node);
      in_range_ +=
          chance_by_ones_[std::popcount(node)] / std::pow(p00 + p01, std::countr_zero(block));
      node += block;
    }
  }

  [[nodiscard]] double share_of(std::uint64_t source) const {
    return chance_by_ones_[std::popcount(source)] / in_range_;
  }

  // Each bit of a target is 1 if 16 random bits are below a threshold. A word holds four of these.
  using Thresholds = std::array<std::uint64_t, 16>;

  [[nodiscard]] Thresholds thresholds_of(std::uint64_t source) const {
    constexpr double scale = 0x1p16;
    constexpr std::array one_below{static_cast<std::uint64_t>(scale * p01 / (p00 + p01)),
                                   static_cast<std::uint64_t>(scale * p11 / (p10 + p11))};
    static_assert(std::ranges::max(one_below) < 0x8000, "draw_target borrows from the top bit");
    Thresholds thresholds{};
    for (int bit = 0; bit < bits_; ++bit) {
      thresholds[bit / 4] |= one_below[(source >> bit) & 1U] << (bit % 4 * 16);
    }
    return thresholds;
  }

  [[nodiscard]] Index draw_target(const Thresholds& thresholds, KeyedRandom& random) const {
    constexpr std::uint64_t top_bits = 0x8000'8000'8000'8000;
    // A product with this brings the four together at the top.
    constexpr std::uint64_t gather = 0x0000'2000'4000'8001;
    for (;;) {
      std::uint64_t target = 0;
      for (int bit = 0; bit < bits_; bit += 4) {
        const std::uint64_t word = random.bits();
        const std::uint64_t below = ~(word | ((word | top_bits) - thresholds[bit / 4])) & top_bits;
        target |= (below * gather >> 60U) << bit;
      }
      if (target < nodes_) return static_cast<Index>(target);
    }
  }

 private:
  std::uint64_t nodes_;
  int bits_;
  std::vector<double> chance_by_ones_;
  double in_range_ = 0;
};

ModelSize size(const Settings& settings) {
  // Hubs take so many of the edges that only a bound on the ghosts is known.
  return ModelSize::uniform(settings.at("n"), 1, settings.at("edges"), {});
}

Model build(const Communicator& communicator, const Settings& settings) {
  const Seed seed(settings);
  const Partition even = share_states(communicator, size(settings));
  const double all_edges = settings.at("n") * settings.at("edges");
  const EdgeDistribution distribution(even.states());
  const Shuffle shuffle(even.states(), seed.random(Purpose::shuffle, 0));

  Buffer<Index> degrees;
  communicator.agree([&] {
    degrees.reserve(even.owned());
    for (Index state = even.first(); state < even.end(); ++state) {
      degrees.push_back(draw_poisson(seed.random(Purpose::degree, state),
                                     all_edges * distribution.share_of(shuffle.backward(state))));
    }
  });
  const Partition partition = balance_by_degree(even, degrees);

  const auto fill_row = [&](Index state, SparseRows& rows) {
    KeyedRandom random = seed.random(Purpose::edges, state);
    const Index degree = degrees[state - partition.first()];
    if (degree == 0) return;
    const auto thresholds = distribution.thresholds_of(shuffle.backward(state));
    for (Index k = 0; k < degree; ++k) {
      rows.add(shuffle.forward(distribution.draw_target(thresholds, random)), 1.0 / degree);
    }
  };
  SparseRows rows =
      make_rows(partition, std::accumulate(degrees.begin(), degrees.end(), Count{0}), fill_row);
  return make_model(partition, std::move(rows), uniform_rewards(partition, seed));
}

}  // namespace

Family rmat_family() {
  return {"rmat",
          "a uniform walk on a skewed directed graph, ids shuffled; rewards uniform in [0, 1]",
          {{"edges", Parameter::Kind::real, 16, 0, 1e4, "mean edges per node, repeats included"}},
          size,
          build};
}

}  // namespace valuerank::generators
