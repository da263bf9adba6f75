// Inexact policy iteration: a greedy pass, and then a correction of the values that is only as
// accurate as the next pass can use. Nothing is trusted but the last pass's band.

#include <algorithm>
#include <cmath>
#include <memory>

#include "control/criteria.hpp"
#include "control/discounted/greedy.hpp"
#include "control/discounted/policy_sweeps.hpp"
#include "control/discounted/shape.hpp"
#include "control/discounted/wave.hpp"
#include "evaluation/class_step.hpp"
#include "pagerank/certificate.hpp"
#include "pagerank/factor.hpp"
#include "pagerank/kept.hpp"
#include "valuerank/evaluation/discounted.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank {
namespace discounted {
namespace {

class PolicyIteration {
 public:
  PolicyIteration(const Problem& problem, const SolverOptions& options)
      : problem_(problem),
        options_(options),
        meter_(std::max<Count>(problem.mdp.choices().entries(), 1), options),
        greedy_(problem),
        tries_sweeps_(options.method == Method::automatic),
        kept_(options.checkpoint, "value", problem.owned(), [this](std::span<double> x) {
          for (Index i = 0; i < problem_.owned(); ++i)
            x[i] = problem_.sign * (greedy_.base(i) + (greedy_.values()[i] + x[i]));
        }) {}

  Optimum run(Start start) && {
    judge(greedy_.start());
    if (!verdict_.met) begin(std::move(start));
    while (!verdict_.met && std::isfinite(verdict_.norm) && affords_step()) {
      if (iterations_ == iterations_before_wave && band_.changes > 0 && !sent_wave_ &&
          is_deep(problem_)) {
        wave({greedy_.values().begin(), greedy_.values().end()});
      } else {
        correct(greedy_.residual(), next_reduction());
      }
      improve();
      if (!verdict_.met && stuck_ && !try_harder()) break;
    }
    sweeps_.reset();
    kept_.settle();
    return result();
  }

 private:
  // Policy iteration that takes longer on a deep model is probably carrying news across it.
  static constexpr Count iterations_before_wave = 16;
  static constexpr int most_setbacks = 24;

  [[nodiscard]] const Communicator& communicator() const { return problem_.communicator(); }
  [[nodiscard]] bool affords_step() const { return meter_.passes() + 3 <= options_.max_work; }

  void begin(Start start) {
    sources_ = find_sources(problem_, greedy_.policy(), greedy_.residual());
    if (options_.max_work < 1) return;
    if (start.policy) greedy_.policy() = std::move(*start.policy);
    if (auto earlier = kept_.recall()) start.values = std::move(earlier);
    if (Kept::awaits(options_.checkpoint, "wave")) {
      wave(Buffer<double>(problem_.owned(), 0));
    } else if (start.values) {
      Buffer<double>& values = *start.values;
      clamp_start(communicator(), problem_.signless_rewards, problem_.discount, values);
      greedy_.change_values([&](Index i, double /*zero*/) { return problem_.sign * values[i]; });
    } else if (start.policy) {
      Buffer<double> rewards(problem_.owned());
      for (Index i = 0; i < problem_.owned(); ++i) {
        rewards[i] = problem_.stopped(i) ? 0 : problem_.reward(greedy_.policy()[i]);
      }
      if (affords_step()) correct(rewards, options_.tolerance);
    } else if (tries_sweeps_ && sources_.are_goals && affords_step() && is_deep(problem_)) {
      wave(Buffer<double>(problem_.owned(), sources_.least_reward / (1 - problem_.discount)));
    } else {
      return;
    }
    improve();
  }

  void wave(Buffer<double> values) {
    send_wave(problem_, sources_.states, options_, meter_, values);
    greedy_.change_values([&](Index i, double /*old*/) { return values[i]; });
    sent_wave_ = true;
  }

  void improve() {
    const Band last = band_;
    const double last_norm = verdict_.norm;
    judge(greedy_.improve());
    ++iterations_;
    // Exact policy iteration raises the values by at least the residual.
    const bool raised = band_.total_rise > last.residual / 16 && band_.changes > 0;
    if (verdict_.norm < best_norm_ / 2) {
      best_norm_ = verdict_.norm;
      setbacks_ /= 2;
    } else if (!raised) {
      ++setbacks_;
    }
    const bool halved = verdict_.norm < last_norm / 2;
    const bool same_policy = band_.changes == 0 && last.changes == 0;
    stuck_ = (!halved && (same_policy || verdict_.at_rounding_level)) || setbacks_ >= most_setbacks;
  }

  void judge(const Band& band) {
    band_ = band;
    verdict_ = Verdict(band, problem_.discount, options_);
    meter_.add(band.entries);
    meter_.report(verdict_.error_bound);
    if (options_.trace == nullptr) return;
    options_.trace->record([&](double seconds) {
      return TracePoint{meter_.passes(), communicator().max(seconds), band.residual,
                        problem_.sign * band.value_sum / problem_.mdp.partition().states()};
    });
  }

  // The fewer actions changed, the smaller the residual that the next changes will bring.
  [[nodiscard]] double next_reduction() const {
    const double changed = static_cast<double>(band_.changes) / problem_.mdp.partition().states();
    // An error costs more passes where the chain carries it far.
    const double care = !sent_wave_ && (!sweeps_ || sweeps_->mixes_fast()) ? 1 : 0.1;
    const double useful = care * std::min(0.1, 0.3 * std::sqrt(changed));
    const double sufficient = std::min(0.5 * verdict_.wanted_norm / verdict_.norm, 0.25);
    return std::max(useful, sufficient) * std::pow(0.25, setbacks_);
  }

  // Returns false if no means is left.
  bool try_harder() {
    setbacks_ = 0;
    if (tries_sweeps_ && !verdict_.at_rounding_level) {
      give_up_sweeps();
      return true;
    }
    // The l1 residual is that of the values as they are returned, with their rounding.
    if (greedy_.rebased() || options_.residual_tolerance) return false;
    // Near γ = 1 the last digits of the values leave too large a residual to prove anything.
    greedy_.rebase();
    sent_wave_ = true;
    return true;
  }

  void give_up_sweeps() {
    tries_sweeps_ = false;
    sweeps_.reset();
  }

  void correct(std::span<const double> residual, double reduction) {
    if (tries_sweeps_) {
      if (!sweeps_) {
        sweeps_ = std::make_unique<PolicySweeps>(problem_, options_.residual_tolerance.has_value(),
                                                 meter_);
      }
      if (sweeps_->correct(greedy_, residual, reduction)) return;
      give_up_sweeps();
    }
    if (affords_step()) correct_by_evaluation(residual, reduction);
  }

  // The correction is the value of the policy's chain with the residual for its rewards.
  void correct_by_evaluation(std::span<const double> residual, double reduction) {
    const Chain chain = problem_.mdp.under(greedy_.policy(), problem_.stops);
    const auto entries = static_cast<double>(std::max<Count>(chain.transitions().entries(), 1));
    const double share = entries / std::max<Count>(problem_.mdp.choices().entries(), 1);
    const double unit = std::max(largest_magnitude(communicator(), residual), underflow);
    Buffer<double> rewards(residual.size());
    std::ranges::transform(residual, rewards.begin(), [&](double r) { return r / unit; });

    const double work = meter_.passes();
    SolverOptions options = options_;
    // Each evaluation costs a set-up, so it pays to ask for more.
    reduction = std::max(reduction * 0.3, 1e-9);
    // A band far from 0 can be narrow.
    options.tolerance = std::max(reduction * std::min(verdict_.norm / unit, 1.0), 1e-10);
    if (options.residual_tolerance) options.residual_tolerance = reduction * band_.residual / unit;
    options.max_work = (options_.max_work - work - 1) / share;
    options.trace = nullptr;
    if (options_.progress) {
      options.progress = [&](const Progress& now) {
        options_.progress({work + share * now.work, verdict_.error_bound});
      };
    }
    const Kept scaled(options.checkpoint, "value", rewards.size(), [&](std::span<double> x) {
      for (double& entry : x) entry *= unit;
    });
    const Solution correction = evaluate_discounted(chain, rewards, problem_.discount, options);
    greedy_.change_values(
        [&](Index i, double value) { return value + unit * correction.values[i]; });
    meter_.add(static_cast<Count>(correction.outcome.work * entries));
  }

  Optimum result() {
    const double lost = (1 - problem_.discount) * verdict_.shift;
    Buffer<double> values(problem_.owned());
    double residual = 0;
    for (Index i = 0; i < problem_.owned(); ++i) {
      // Adding 0 turns -0 into 0.
      values[i] = problem_.sign * (greedy_.base(i) + (greedy_.values()[i] + verdict_.shift)) + 0.0;
      residual += std::abs(greedy_.residual()[i] - lost);
    }
    Outcome outcome{verdict_.met, verdict_.error_bound, communicator().sum(residual),
                    meter_.passes()};
    if (!verdict_.at_rounding_level) {
      outcome.obstacle = affords_step() ? Obstacle::no_progress : Obstacle::work_limit;
    }
    return {{std::move(values), outcome}, std::move(greedy_.policy()), {}, iterations_};
  }

  const Problem& problem_;
  const SolverOptions& options_;
  WorkMeter meter_;
  Greedy greedy_;
  Sources sources_;
  std::unique_ptr<PolicySweeps> sweeps_;
  Band band_;
  Verdict verdict_;
  Count iterations_ = 0;
  bool tries_sweeps_;
  bool sent_wave_ = false, stuck_ = false;
  double best_norm_ = std::numeric_limits<double>::infinity();
  int setbacks_ = 0;  // Iterations without progress, each of which makes the corrections finer.
  Kept kept_;
};

}  // namespace
}  // namespace discounted

Optimum optimize_discounted(const Mdp& mdp, const Objective& objective,
                            const SolverOptions& options, Start start) {
  require_below_one(objective.criterion.discount, "discount");
  if (objective.criterion.kind == Criterion::Kind::reach) {
    throw SharedError(Fault::usage, "a probability has no discount");
  }
  check_rewards(mdp.communicator(), objective.rewards, objective.criterion.discount);
  const discounted::Problem problem(mdp, objective);
  return discounted::PolicyIteration(problem, options).run(std::move(start));
}

}  // namespace valuerank
