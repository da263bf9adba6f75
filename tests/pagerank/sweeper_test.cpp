#include "pagerank/sweeper.hpp"

#include <gtest/gtest.h>

#include "support/dense_truth.hpp"
#include "support/solver_settings.hpp"
#include "valuerank/model/chain.hpp"

namespace valuerank::test {
namespace {

System system_of(const Chain& chain, Unknowns unknowns) {
  const Graph& graph = chain.transitions();
  return {{graph.rows(), 0.9, unknowns, {}}, graph.partition(), graph.ghosts(), graph.halo()};
}

template <class Real>
Buffer<Real> random_vector(const System& system, Index length) {
  const std::vector<double> numbers =
      random_numbers(system.owned(), -1, 1, system.communicator().rank());
  Buffer<Real> vector(numbers.begin(), numbers.end());
  vector.resize(length, 0);
  return vector;
}

// Whatever the splitting, Â·y must be the transform of (I - c·M)·d for the d that y stands for. The
// product on that side comes from the plain double-precision kernel.
template <class Real>
void expect_consistent(const System& system, const Tuning& tuning, double tolerance) {
  Sweeper<Real> sweeper(system, tuning);
  const Buffer<Real> y = random_vector<Real>(system, sweeper.length());
  Buffer<Real> swept(y.size());
  sweeper.apply(y, swept);

  Buffer<double> d(system.owned(), 0);
  sweeper.add_correction(y, 1, d);
  Buffer<double> minus_product(d.size());
  system.residual({}, d, minus_product);
  Buffer<Real> plain(y.size());
  sweeper.transform(minus_product, -1, plain);
  EXPECT_LE(largest_difference({swept.begin(), swept.end()}, {plain.begin(), plain.end()}),
            tolerance);
}

TEST(Sweeper, AgreesWithThePlainProductInEveryLayout) {
  Tuning cached = tiny_sizes;
  cached.cached_length = Tuning().cached_length;
  SmallGraph mesh_with_shortcuts = torus(40);
  for (Index i = 0; i < 1590; i += 97) mesh_with_shortcuts.edges.push_back({i, i + 5});
  for (const SmallGraph& graph : {random_graph(3, 3, 1), random_graph(2000, 12, 1),
                                  random_graph(600, 90, 1), mesh_with_shortcuts}) {
    const Chain chain(distribute(graph));
    for (const Unknowns unknowns : {Unknowns::values, Unknowns::mass}) {
      for (const Tuning& tuning : {Tuning{}, tiny_sizes, cached}) {
        expect_consistent<float>(system_of(chain, unknowns), tuning, 1e-5);
        expect_consistent<double>(system_of(chain, unknowns), tuning, 1e-13);
      }
    }
  }
}

TEST(Sweeper, ChoosesDiagonalsFromTheMatrixAlone) {
  const Chain mesh(distribute(torus(100)));
  EXPECT_TRUE(Sweeper<float>(system_of(mesh, Unknowns::values), {}).banded());
  const Chain scattered(distribute(shuffled(torus(100), 1)));
  EXPECT_FALSE(Sweeper<float>(system_of(scattered, Unknowns::values), {}).banded());
}

template <class Real>
double left_by_a_sweep(int stages) {
  const Chain chain(distribute(random_graph(4000, 20, 1)));
  const System system = system_of(chain, Unknowns::values);
  Tuning tuning = tiny_sizes;
  tuning.most_stages = stages;
  Sweeper<Real> sweeper(system, tuning);
  const Buffer<Real> y = random_vector<Real>(system, sweeper.length());
  Buffer<Real> image(y.size());
  sweeper.apply(y, image);
  return system.communicator().sum(
      l1_difference({y.begin(), y.end()}, {image.begin(), image.end()}));
}

TEST(Sweeper, StagesBringOtherRanksStatesIntoTheSweep) {
  const double gain = Communicator::world().size() > 1 ? 0.75 : 1;
  EXPECT_LE(left_by_a_sweep<double>(16), gain * left_by_a_sweep<double>(1));
}

TEST(Sweeper, SinglePrecisionMakesUpForTheLagBetweenRanks) {
  const double gain = Communicator::world().size() > 1 ? 0.75 : 1.001;
  EXPECT_LE(left_by_a_sweep<float>(8), gain * left_by_a_sweep<double>(8));
}

}  // namespace
}  // namespace valuerank::test
