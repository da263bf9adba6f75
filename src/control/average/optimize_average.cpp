// Howard's policy iteration for several recurrent classes: better gains come first, and among the
// actions that keep the gain, a better bias. Only the final bound is relied on.

#include <cmath>
#include <numeric>

#include "control/average/bias_step.hpp"
#include "control/average/first_policies.hpp"
#include "control/average/gain_bound.hpp"
#include "control/criteria.hpp"
#include "control/kept_policy.hpp"
#include "evaluation/class_step.hpp"

namespace valuerank {
namespace average {
namespace {

// In exact arithmetic each round raises the gains, or else the bias. One that does neither has been
// misled by the errors of an evaluation.
class Ascent {
 public:
  bool continues(double mean_gain, double mean_bias) {
    const bool rose = mean_gain > best_gain_ || mean_bias > last_bias_;
    best_gain_ = std::max(best_gain_, mean_gain);
    last_bias_ = mean_bias;
    return rose;
  }
  [[nodiscard]] double best_gain() const { return best_gain_; }

 private:
  double best_gain_ = -std::numeric_limits<double>::infinity();
  double last_bias_ = 0;
};

class PolicyIteration {
 public:
  explicit PolicyIteration(GainProblem& problem)
      : problem_(problem),
        offers_choice_(problem.communicator().any(std::ssize(problem.rewards) > problem.owned())) {}

  Optimum run(std::optional<Buffer<Index>> given) && {
    if (!offers_choice_) given = problem_.first_policy();
    if (Kept::awaits(checkpoint(), "action")) {
      given = problem_.first_policy();
      recall_policy(keep_policy(checkpoint(), problem_.mdp, *given), problem_.mdp, *given);
    }
    if (given) climb(std::move(*given));
    if (!best_ || (offers_choice_ && unfinished())) try_starts();
    Evaluated& best = best_.value();
    best.outcome.work = problem_.work();
    best.outcome.obstacle = can_go_on() ? obstacle_ : Obstacle::work_limit;
    return {{std::move(best.gains), best.outcome},
            std::move(best.policy),
            std::move(best.bias),
            iterations_};
  }

 private:
  static constexpr Count rounds_per_start = 40;
  static constexpr double passes_per_start = 1000;

  [[nodiscard]] Checkpoint* checkpoint() const { return problem_.options.checkpoint; }

  // Each is for when those before it have failed. Only the last has no limit of its own.
  void try_starts() {
    Evaluated rough = iterate_relative_values(problem_);
    const bool mixes_fast = std::exchange(rough.outcome.converged, false);
    Buffer<Index> policy = rough.policy;
    offer(std::move(rough));
    if (mixes_fast) climb(std::move(policy));
    if (!unfinished()) return;

    const double horizon = std::clamp(30.0 * problem_.mdp.partition().states(), 1e3, 1e7);
    Optimum far = look_far(problem_, horizon, passes_per_start);
    if (!far.solution.outcome.converged && can_go_on()) {
      climb(head_for_peak(problem_, horizon, passes_per_start, far));
    }
    if (!unfinished()) return;
    policy = climb(std::move(far.policy));
    if (!unfinished()) return;

    far = look_far(problem_, 1000 * horizon, problem_.options.max_work,
                   {.policy = std::move(policy)});
    climb(std::move(far.policy), std::numeric_limits<Count>::max());
  }

  // An evaluation of any use, the two steps and the bound.
  [[nodiscard]] bool can_go_on() const {
    return obstacle_ != Obstacle::work_limit && problem_.can_afford(5);
  }
  [[nodiscard]] bool unfinished() const {
    return !(best_ && best_->outcome.converged) && can_go_on();
  }

  [[nodiscard]] double mean(std::span<const double> values) const {
    return static_cast<double>(
        problem_.communicator().sum(std::accumulate(values.begin(), values.end(), 0.0L)) /
        problem_.mdp.partition().states());
  }

  void offer(Evaluated answer) {
    if (!best_ || answer.outcome.converged ||
        answer.outcome.error_bound < best_->outcome.error_bound) {
      best_ = std::move(answer);
    }
  }

  // To a share of the tolerances. Returns nothing where the bias is beyond the range of numbers.
  std::optional<Evaluated> evaluate_policy(Buffer<Index> policy, double share) {
    const Chain chain = problem_.mdp.under(policy);
    Buffer<double> rewards(policy.size());
    std::ranges::transform(policy, rewards.begin(),
                           [&](Index row) { return problem_.rewards[row]; });
    const SolverOptions& given = problem_.options;
    SolverOptions options = problem_.options_for(chain.transitions(), share * given.tolerance);
    options.method = given.method;
    options.schedule = given.schedule;
    if (given.residual_tolerance) options.residual_tolerance = share * *given.residual_tolerance;
    try {
      Evaluation result = evaluate(chain, StateIds::consecutive(problem_.mdp.partition().first()),
                                   rewards, {Criterion::Kind::average}, options);
      const Outcome& outcome = result.solution.outcome;
      problem_.spend(outcome.work, chain.transitions());
      obstacle_ = outcome.converged ? Obstacle::rounding : outcome.obstacle;
      return Evaluated{std::move(policy), std::move(result.solution.values), std::move(result.bias),
                       outcome,
                       problem_.margin(largest_magnitude(problem_.communicator(), rewards))};
    } catch (const SharedError& error) {
      if (error.fault() != Fault::bad_input) throw;
      return {};
    }
  }

  // Improves a policy until it settles, and offers it as the answer. Returns the last one tried.
  Buffer<Index> climb(Buffer<Index> policy, Count most_rounds = rounds_per_start) {
    constexpr int most_setbacks = 6;
    double share = 1.0 / 32;
    const Kept kept = keep_policy(checkpoint(), problem_.mdp, policy);
    Ascent ascent;
    bool lost_gain = false;
    std::optional<Evaluated> current;
    // A better policy may have a bias too large for its equation to be met.
    std::optional<Evaluated> last_sound;
    for (int setbacks = 0; most_rounds > 0 && setbacks < most_setbacks && can_go_on();
         --most_rounds) {
      if (current && current->outcome.converged) last_sound = std::move(current);
      current = evaluate_policy(policy, share);
      if (!current) break;
      ++iterations_;
      const double mean_gain = mean(current->gains);
      problem_.report(best_ ? best_->outcome.error_bound : problem_.size, current->outcome.residual,
                      mean_gain);
      lost_gain |= mean_gain < ascent.best_gain() - 2 * current->outcome.error_bound;
      if (!ascent.continues(mean_gain, mean(current->bias))) {
        ++setbacks;
        share /= 8;
      }
      if (!offers_choice_ || !problem_.can_afford(3)) break;
      if (std::optional<Ceiling> ceiling = improve(*current, lost_gain, policy)) {
        conclude(*std::exchange(current, {}), *ceiling);
        break;
      }
    }
    if (current) conclude(std::move(*current));
    if (last_sound && unfinished()) conclude(std::move(*last_sound));
    kept.settle();
    return policy;
  }

  // Changes the policy, or else returns the ceiling of its gains. A row that loses a little gain at
  // each of many visits can pass for level, which one within an end component cannot, so a
  // `cautious` step takes only those.
  std::optional<Ceiling> improve(const Evaluated& current, bool cautious, Buffer<Index>& policy) {
    const auto changed = [&] { return problem_.communicator().any(policy != current.policy); };
    Drifts drifts = find_drifts(problem_, current);
    const auto bias_rises = [&] {
      if (cautious) drifts.level = problem_.lasting_rows();
      raise_bias(problem_, current, drifts.level, policy);
      return changed();
    };
    if (!drifts.surely_rises && bias_rises()) return {};
    Ceiling ceiling = reach_best_gains(problem_, current, drifts, policy);
    if (changed() || (drifts.surely_rises && bias_rises())) return {};
    return ceiling;
  }

  void conclude(Evaluated answer) {
    if (!offers_choice_) return judge(std::move(answer));
    if (!problem_.can_afford(2)) return;
    Buffer<Index> unused = answer.policy;
    const Ceiling ceiling =
        reach_best_gains(problem_, answer, find_drifts(problem_, answer), unused);
    conclude(std::move(answer), ceiling);
  }

  void conclude(Evaluated answer, const Ceiling& ceiling) {
    answer.outcome.error_bound = bound_gain(problem_, answer, ceiling);
    judge(std::move(answer));
  }

  // An evaluation may fall short of its share of the tolerance, though the bias needs only the
  // whole.
  void judge(Evaluated answer) {
    const double allowed = problem_.options.tolerance * problem_.size;
    const double bound = answer.outcome.error_bound;
    if (bound <= allowed && !answer.outcome.converged && can_go_on()) {
      std::optional<Evaluated> again = evaluate_policy(answer.policy, 1);
      if (again && again->outcome.converged) {
        for (Index i = 0; i < problem_.owned(); ++i) answer.gains[i] -= again->gains[i];
        again->outcome.error_bound =
            bound + largest_magnitude(problem_.communicator(), answer.gains);
        answer = std::move(*again);
      }
    }
    answer.outcome.converged &= answer.outcome.error_bound <= allowed;
    offer(std::move(answer));
  }

  GainProblem& problem_;
  bool offers_choice_;
  std::optional<Evaluated> best_;
  Count iterations_ = 0;
  Obstacle obstacle_ = Obstacle::rounding;
};

}  // namespace
}  // namespace average

Optimum optimize_average(const Mdp& mdp, const Objective& objective, const SolverOptions& options,
                         Start start) {
  check_size(mdp.communicator(), objective.rewards);
  average::GainProblem problem(mdp, objective, options);
  Optimum optimum = average::PolicyIteration(problem).run(std::move(start.policy));
  for (double& gain : optimum.solution.values) gain = problem.as_given(gain);
  for (double& bias : optimum.bias) bias = problem.as_given(bias);
  return optimum;
}

}  // namespace valuerank
