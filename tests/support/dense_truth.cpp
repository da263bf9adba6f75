#include "support/dense_truth.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "valuerank/base/random.hpp"

namespace valuerank::test {
namespace {

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif
using Row = std::vector<Quad>;
using Matrix = std::vector<Row>;

Row normalized(Row row) {
  const Quad sum = std::accumulate(row.begin(), row.end(), Quad{0});
  for (Quad& entry : row) entry /= sum;
  return row;
}

Matrix transition_matrix(const SmallGraph& graph, const std::vector<double>& dangling) {
  Matrix p(graph.states, Row(graph.states, 0));
  for (const Edge& edge : graph.edges) p[edge.from][edge.to] += edge.weight;
  for (Index i = 0; i < graph.states; ++i) {
    if (std::ranges::all_of(p[i], [](Quad entry) { return entry == 0; })) {
      p[i][i] = 1;
      if (!dangling.empty()) p[i].assign(dangling.begin(), dangling.end());
    }
    p[i] = normalized(p[i]);
  }
  return p;
}

// x = b + c·M·x. The matrix is diagonally dominant, so it needs no pivoting.
std::vector<double> fixed_point(Matrix m, double c, Row b) {
  const std::size_t n = b.size();
  for (std::size_t i = 0; i < n; ++i) {
    for (Quad& entry : m[i]) entry *= -c;
    m[i][i] += 1;
  }
  for (std::size_t k = 0; k < n; ++k) {
    std::vector<std::size_t> filled;
    for (std::size_t j = k + 1; j < n; ++j) {
      if (m[k][j] != 0) filled.push_back(j);
    }
    for (std::size_t i = k + 1; i < n; ++i) {
      if (m[i][k] == 0) continue;
      const Quad factor = m[i][k] / m[k][k];
      for (const std::size_t j : filled) m[i][j] -= factor * m[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (std::size_t k = n; k-- > 0;) {
    for (std::size_t j = k + 1; j < n; ++j) b[k] -= m[k][j] * b[j];
    b[k] /= m[k][k];
  }
  return {b.begin(), b.end()};
}

constexpr int squarings = 50;

Matrix lazy(Matrix m) {
  for (std::size_t i = 0; i < m.size(); ++i) {
    for (Quad& entry : m[i]) entry /= 2;
    m[i][i] += Quad{1} / 2;
  }
  return m;
}

Row times(const Matrix& m, const Row& x) {
  Row product;
  for (const Row& row : m)
    product.push_back(std::inner_product(row.begin(), row.end(), x.begin(), Quad{0}));
  return product;
}

Matrix squared(const Matrix& m) {
  Matrix square(m.size(), Row(m.size(), 0));
  for (std::size_t i = 0; i < m.size(); ++i) {
    for (std::size_t k = 0; k < m.size(); ++k) {
      for (std::size_t j = 0; j < m.size() && m[i][k] != 0; ++j) square[i][j] += m[i][k] * m[k][j];
    }
  }
  return square;
}

}  // namespace

LongRun true_long_run(const SmallGraph& graph, const std::vector<double>& rewards) {
  std::vector<Matrix> powers{lazy(transition_matrix(graph, {}))};
  while (powers.size() < squarings) {
    for (Row& row : powers.emplace_back(squared(powers.back()))) row = normalized(row);
  }
  const Row gain = times(powers.back(), {rewards.begin(), rewards.end()});
  Row bias(rewards.size());
  for (std::size_t i = 0; i < bias.size(); ++i) bias[i] = (rewards[i] - gain[i]) / 2;
  for (const Matrix& power : powers) {
    const Row later = times(power, bias);
    for (std::size_t i = 0; i < bias.size(); ++i) bias[i] += later[i];
  }
  return {{gain.begin(), gain.end()}, {bias.begin(), bias.end()}};
}

std::vector<std::vector<bool>> true_reachability(const SmallGraph& graph) {
  std::vector reaches(graph.states, std::vector<bool>(graph.states));
  for (Index i = 0; i < graph.states; ++i) reaches[i][i] = true;
  for (Index round = 0; round < graph.states; ++round) {
    for (const Edge& edge : graph.edges) {
      for (auto& row : reaches) row[edge.to] = row[edge.to] || row[edge.from];
    }
  }
  return reaches;
}

QuasiStationary true_quasi_stationary(const SmallGraph& graph) {
  const auto reaches = true_reachability(graph);
  const Matrix p = transition_matrix(graph, {});
  QuasiStationary truth{std::vector<double>(graph.states), std::vector<double>(graph.states, -1)};
  for (Index first = 0; first < graph.states; ++first) {
    if (truth.lambdas[first] >= 0) continue;
    std::vector<Index> members;
    for (Index i = 0; i < graph.states; ++i) {
      if (reaches[first][i] && reaches[i][first]) members.push_back(i);
    }
    Matrix q;
    for (const Index i : members) {
      Row& row = q.emplace_back();
      for (const Index j : members) row.push_back(p[i][j]);
    }
    const Row kept = times(q, Row(members.size(), 1));
    Matrix power = lazy(q);
    for (int k = 0; k < 2 * squarings; ++k) {
      power = squared(power);
      const Quad scale = std::accumulate(power[0].begin(), power[0].end(), Quad{0});
      for (Row& row : power) {
        for (Quad& entry : row) entry /= scale;
      }
    }
    for (std::size_t k = 0; k < members.size(); ++k) {
      truth.weights[members[k]] = static_cast<double>(power[0][k]);
      truth.lambdas[members[k]] = static_cast<double>(times({power[0]}, kept)[0]);
    }
  }
  return truth;
}

std::vector<double> true_values(const SmallGraph& graph, const std::vector<double>& rewards,
                                double discount) {
  return fixed_point(transition_matrix(graph, {}), discount, {rewards.begin(), rewards.end()});
}

std::vector<double> true_pagerank(const SmallGraph& graph, double damping,
                                  const std::vector<double>& restart,
                                  const std::vector<double>& dangling) {
  Matrix m = transition_matrix(graph, dangling);
  for (Index i = 0; i < graph.states; ++i) {
    for (Index j = 0; j < i; ++j) std::swap(m[i][j], m[j][i]);
  }
  Row b = normalized({restart.begin(), restart.end()});
  for (Quad& entry : b) entry *= 1 - Quad{damping};
  return fixed_point(m, damping, b);
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    largest = std::isnan(a[i] - b[i]) ? INFINITY : std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

double l1_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

double largest_magnitude(const std::vector<double>& values) {
  return largest_difference(values, std::vector<double>(values.size(), 0));
}

std::vector<double> random_numbers(Index count, double least, double greatest, int seed) {
  std::vector<double> numbers(count);
  KeyedRandom random(seed, 2, 0);
  for (double& number : numbers) number = least + (greatest - least) * random.uniform();
  return numbers;
}

}  // namespace valuerank::test
