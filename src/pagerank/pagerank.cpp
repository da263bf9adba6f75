#include "valuerank/pagerank/pagerank.hpp"

#include <algorithm>
#include <cmath>

#include "pagerank/factor.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/local_solve.hpp"
#include "pagerank/moved_solve.hpp"
#include "valuerank/kernels/residual.hpp"
#include "valuerank/model/balanced_transpose.hpp"

namespace valuerank {
namespace {

// Collective. In blocks and in extended precision, so that it is right to a double's last digit.
long double total_of(const Communicator& communicator, std::span<const double> values) {
  constexpr std::size_t block = 1024;
  long double total = 0;
  for (std::size_t first = 0; first < values.size(); first += block) {
    long double part = 0;
    for (const double value : values.subspan(first, std::min(block, values.size() - first))) {
      part += value;
    }
    total += part;
  }
  return communicator.sum(total);
}

void scale(std::span<double> values, long double factor) {
  for (double& value : values) value = static_cast<double>(value * factor);
}

// Every dangling rule follows from y = u + c·Pᵀ·y, in which dangling nodes pass nothing on:
//
//   restart:  y/Σy.
//   stay:     (1 - c)·y, and y itself at the dangling nodes.
//   uniform:  (1 - c)·y, and the rest of the mass spread as the global PageRank is.
class Ranker {
 public:
  Ranker(Chain walk, double damping)
      : dangling_(find_dangling(walk.transitions())),
        partition_(walk.transitions().partition()),
        matrix_(std::move(walk).into_transitions()),
        damping_(damping) {}

  [[nodiscard]] Communicator communicator() const { return matrix_.communicator(); }
  [[nodiscard]] bool has_dangling() const {
    return communicator().any(std::find(dangling_.begin(), dangling_.end(), true) !=
                              dangling_.end());
  }
  [[nodiscard]] Buffer<double> uniform() const {
    return Buffer<double>(dangling_.size(), 1.0 / matrix_.states());
  }

  // The outcome is that of y/Σy.
  [[nodiscard]] Solution solve(std::span<const double> restart, Buffer<double> start,
                               SolverOptions options) {
    const bool afresh = !communicator().any(!start.empty());
    start.resize(restart.size(), 0);
    Outcome local;
    if (!reversed_) {
      if (afresh) local = solve_locally(matrix_, Unknowns::mass, damping_, restart, start, options);
      if (local.converged) return {std::move(start), local};
      matrix_ = balanced_transpose(std::move(matrix_));
      reversed_ = true;
    }
    options.max_work -= local.work;
    Solution y = solve_moved(partition_, matrix_, Unknowns::mass, damping_, restart,
                             std::move(start), options);
    y.outcome.work += local.work;
    if (!std::isfinite(y.outcome.error_bound)) y.values.assign(restart.begin(), restart.end());
    return y;
  }

  // The y that an earlier answer stands for, exactly so under the rules `restart` and `stay`.
  [[nodiscard]] Buffer<double> start_from(Buffer<double> x, Dangling rule) const {
    double dangling_mass = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = x[i] > 0 ? std::min(x[i], 1.0) : 0;
      if (dangling_[i] && rule == Dangling::stay) x[i] *= 1 - damping_;
      if (dangling_[i]) dangling_mass += x[i];
    }
    // Summing y's equation gives (1 - c)·Σy + c·(y's dangling mass) = 1.
    const long double weight =
        (1 - damping_) * total_of(communicator(), x) + damping_ * communicator().sum(dangling_mass);
    if (weight > 1e-100) scale(x, 1 / weight);
    return x;
  }

  void keep_dangling_mass(std::span<double> y) const {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] *= dangling_[i] ? 1 : 1 - damping_;
  }

  // The errors add: twice y's, once in its own part and once in what it leaves, and the global one.
  void spread_dangling_mass(Solution& y, SolverOptions options) {
    options.max_work -= y.outcome.work;
    const Scope scope(options.checkpoint, "global");
    Solution global = solve(uniform(), {}, options);
    scale(y.values, 1 - damping_);
    const long double rest = 1 - total_of(communicator(), y.values);
    scale(global.values, rest / total_of(communicator(), global.values));
    for (std::size_t i = 0; i < y.values.size(); ++i) y.values[i] += global.values[i];
    const auto share = static_cast<double>(std::max<long double>(std::abs(rest), 1));
    Outcome& outcome = y.outcome;
    if (outcome.converged) outcome.obstacle = global.outcome.obstacle;
    outcome.converged = outcome.converged && global.outcome.converged;
    outcome.error_bound = 2 * outcome.error_bound + share * global.outcome.error_bound;
    outcome.residual = 2 * outcome.residual + share * global.outcome.residual;
    outcome.work += global.outcome.work;
  }

 private:
  static std::vector<bool> find_dangling(const Graph& graph) {
    const SplitRows rows = graph.rows();
    std::vector<bool> dangling(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) dangling[i] = rows.length(i) == 0;
    return dangling;
  }

  std::vector<bool> dangling_;
  Partition partition_;  // Of all vectors here.
  Graph matrix_;         // The walk, until an answer that is not local needs it reversed.
  bool reversed_ = false;
  double damping_;
};

Buffer<double> normalized_restart(const Communicator& communicator, Buffer<double> weights) {
  const long double total = total_of(communicator, weights);
  communicator.agree([&] {
    if (!(total > 0 && std::isfinite(total)) ||
        std::ranges::any_of(weights, [](double weight) { return weight < 0; })) {
      throw Error(Fault::bad_input, "restart weights must be finite, not negative and not all 0");
    }
  });
  scale(weights, 1 / total);
  return weights;
}

}  // namespace

Solution pagerank(Chain walk, PageRankProblem problem, const SolverOptions& options,
                  std::optional<Buffer<double>> initial) {
  require_below_one(problem.damping, "damping");
  Ranker ranker(std::move(walk), problem.damping);
  const Communicator communicator = ranker.communicator();
  const bool rules_agree =
      !ranker.has_dangling() || (problem.dangling == Dangling::uniform && !problem.restart);
  const Dangling rule = rules_agree ? Dangling::restart : problem.dangling;
  const Buffer<double> restart = problem.restart
                                     ? normalized_restart(communicator, std::move(*problem.restart))
                                     : ranker.uniform();

  // Turning y into the answer rounds each entry a few times.
  constexpr double final_rounding = 16 * unit_roundoff;
  const double parts = rule == Dangling::uniform ? 3.01 : 1;
  SolverOptions part = options;
  part.tolerance = std::max(options.tolerance - final_rounding, 0.0) / parts;
  if (part.residual_tolerance) *part.residual_tolerance /= parts;

  Solution solution = ranker.solve(
      restart, initial ? ranker.start_from(std::move(*initial), rule) : Buffer<double>(), part);
  if (rule == Dangling::restart) {
    scale(solution.values, 1 / total_of(communicator, solution.values));
  } else {
    // The error of (1 - c)·y is at most the l1 norm of y's residual, which is within the bound
    // where (1 - c)·Σy <= 1, as it is for the true y.
    const auto excess =
        static_cast<double>((1 - problem.damping) * total_of(communicator, solution.values));
    solution.outcome.error_bound *= std::max(excess, 1.0);
    if (rule == Dangling::stay) ranker.keep_dangling_mass(solution.values);
    if (rule == Dangling::uniform) ranker.spread_dangling_mass(solution, part);
  }

  // Moving an entry into [0, 1] brings it closer to the truth.
  for (double& value : solution.values) value = std::clamp(value, 0.0, 1.0);
  Outcome& outcome = solution.outcome;
  const auto total = static_cast<double>(total_of(communicator, solution.values));
  outcome.error_bound = std::min(outcome.error_bound, 1 + total) + final_rounding;
  if (!options.residual_tolerance) outcome.converged = outcome.error_bound <= options.tolerance;
  return solution;
}

}  // namespace valuerank
