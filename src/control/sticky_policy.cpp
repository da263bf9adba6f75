// Policy iteration is Newton's method on Bellman's optimality equation, so an evaluation need be no
// more exact than the next improvement can use. Nothing rests on that: only the improvement's own
// certificate is reported.

#include "valuerank/control/sticky_policy.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "control/improvement.hpp"
#include "pagerank/factor.hpp"
#include "pagerank/kept.hpp"
#include "valuerank/evaluation/discounted.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank {
namespace {

// The accuracy to ask of each evaluation, in the measure of the goal. After Eisenstat and Walker,
// it follows the square of the last gain. It also keeps falling, so a cycle of policies cannot
// last.
class Forcing {
 public:
  explicit Forcing(double goal) : sufficient_(goal / 4) {}

  double next_target(double error) {
    const double ratio = error / std::exchange(last_error_, error);
    const double share = ratio > 0 ? std::min(ratio * ratio, loosest) : loosest;
    return target_ = std::min(std::max(share * error, sufficient_), target_ / 2);
  }
  [[nodiscard]] bool asked_enough() const { return target_ <= sufficient_; }

 private:
  static constexpr double loosest = 0.05;
  double sufficient_;
  double last_error_ = std::numeric_limits<double>::infinity();
  double target_ = std::numeric_limits<double>::infinity();
};

class PolicyIteration {
 public:
  PolicyIteration(StickyWalk walk, double discount, const SolverOptions& options)
      : chain_(std::move(walk.transitions)),
        beta_(std::move(walk.beta)),
        kappa_(walk.kappa),
        discount_(discount),
        options_(options),
        policy_{{Buffer<double>(beta_.size(), 0), {}}, std::move(walk.stickiness)} {}

  StickyPolicy run(std::optional<Buffer<double>> initial) && {
    Outcome& outcome = policy_.solution.outcome;
    Forcing forcing(options_.residual_tolerance.value_or(options_.tolerance));
    if (initial) {
      clamp_start(graph().communicator(), beta_, discount_, *initial);
      policy_.solution.values = std::move(*initial);
    }
    if (resume() || initial) {
      improve();
    } else {
      error_ = error_of_zero();
    }
    while (!outcome.converged) {
      // An evaluation begins and ends with a pass, and the improvement takes another.
      outcome.obstacle = Obstacle::work_limit;
      if (improved_ && outcome.work + 4 > options_.max_work) break;
      if (improved_) follow_stickiness();
      const Outcome evaluated = evaluate(forcing.next_target(error_));
      const bool settled = improve();
      outcome.obstacle = evaluated.converged ? Obstacle::rounding : evaluated.obstacle;
      if (outcome.obstacle != Obstacle::rounding) break;
      if (settled && (!evaluated.converged || forcing.asked_enough())) break;
    }
    return std::move(policy_);
  }

 private:
  [[nodiscard]] const Graph& graph() const { return chain_.transitions(); }

  // The evaluations keep the values, and the stickiness follows from them.
  bool resume() {
    const Kept kept(options_.checkpoint, "value", policy_.solution.values);
    if (kept.restored()) kept.settle();
    return kept.restored();
  }

  [[nodiscard]] double error_of_zero() const {
    if (!options_.residual_tolerance) return 1;
    double sum = 0;
    for (const double reward : sticky_rewards(beta_, policy_.stickiness, kappa_)) {
      sum += std::abs(reward);
    }
    return graph().communicator().sum(sum);
  }

  void follow_stickiness() {
    const Partition partition = graph().partition();
    SparseRows rows;
    partition.communicator().agree([&] {
      rows.reserve(partition.owned(), graph().rows().entries() + partition.owned());
      std::vector<Index> neighbours;
      for (Index i = 0; i < partition.owned(); ++i, neighbours.clear()) {
        const Index node = partition.first() + i;
        graph().for_each_entry(i, [&](Index other, double /*probability*/) {
          if (other != node) neighbours.push_back(other);
        });
        add_sticky_row(rows, node, neighbours, policy_.stickiness[i]);
        rows.end_row();
      }
    });
    chain_ = Chain(Graph(partition, std::move(rows)));
  }

  // The walk is reversible, with μ(x) proportional to degree/(1 - α(x)).
  [[nodiscard]] Buffer<double> stationary() const {
    const SplitRows rows = graph().rows();
    Buffer<double> weights(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
      const double alpha = policy_.stickiness[i];
      weights[i] = std::max<Index>(rows.length(i) - (alpha > 0 ? 1 : 0), 1) / (1 - alpha);
    }
    return weights;
  }

  Outcome evaluate(double target) {
    Solution& solution = policy_.solution;
    const double work = solution.outcome.work;
    const Buffer<double> weights = stationary();
    SolverOptions options = options_;
    (options.residual_tolerance ? *options.residual_tolerance : options.tolerance) = target;
    options.max_work = std::max(options_.max_work - work - 1, 0.0);
    options.stationary = weights;
    if (options_.progress) {
      options.progress = [&](const Progress& now) {
        options_.progress({work + now.work, now.error});
      };
    }
    Solution evaluated =
        evaluate_discounted(chain_, sticky_rewards(beta_, policy_.stickiness, kappa_), discount_,
                            options, std::move(solution.values));
    solution.values = std::move(evaluated.values);
    solution.outcome.work += evaluated.outcome.work;
    ++policy_.iterations;
    return evaluated.outcome;
  }

  // Returns whether the policy had settled.
  bool improve() {
    const Improvement step = improve_stickiness(graph(), beta_, kappa_, discount_,
                                                policy_.solution.values, policy_.stickiness);
    improved_ = true;
    Outcome& outcome = policy_.solution.outcome;
    outcome.error_bound = step.error_bound;
    outcome.residual = step.residual;
    outcome.work += 1;
    if (options_.residual_tolerance) {
      error_ = step.residual;
      outcome.converged = step.residual <= *options_.residual_tolerance;
    } else {
      error_ = step.error_bound < step.size ? step.error_bound / step.size : 1;
      outcome.converged = step.error_bound <= options_.tolerance * (step.size - step.error_bound);
    }
    if (options_.trace != nullptr) {
      options_.trace->record([&](double seconds) {
        return TracePoint{outcome.work, graph().communicator().max(seconds), step.residual,
                          step.mean_value};
      });
    }
    return step.settled;
  }

  Chain chain_;
  Buffer<double> beta_;
  double kappa_;
  double discount_;
  const SolverOptions& options_;
  StickyPolicy policy_;
  // In the measure of the goal: the l1 residual, or else relative to the values.
  double error_ = 0;
  bool improved_ = false;
};

}  // namespace

StickyPolicy optimize_stickiness(StickyWalk walk, double discount, const SolverOptions& options,
                                 std::optional<Buffer<double>> initial) {
  require_below_one(discount, "discount");
  if (!(walk.kappa > 0)) {
    throw SharedError(Fault::usage,
                      "kappa must be above 0: where staying is free, a stickiness nearer to 1 is "
                      "always better at the best state, so none below 1 is optimal");
  }
  return PolicyIteration(std::move(walk), discount, options).run(std::move(initial));
}

}  // namespace valuerank
