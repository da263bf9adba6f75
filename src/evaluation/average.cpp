#include <cmath>

#include "evaluation/class_residual.hpp"
#include "evaluation/class_walk.hpp"
#include "evaluation/poisson.hpp"
#include "pagerank/kept.hpp"

namespace valuerank {
namespace {

// Solves one class for its gain and its bias, whose equation may keep a residual of `target`.
class Visitor {
 public:
  Visitor(ClassPart& part, double target, const SolverOptions& options, WorkMeter& meter)
      : part_(part),
        block_(part.block),
        rewards_(part.inputs[0]),
        bias_(part.outputs[field::extra]),
        target_(target),
        options_(options),
        meter_(meter),
        gains_(part, {}, 1) {}

  Outcome run(const Goal& goal) { return gains_.closed() ? recurrent(goal) : transient(goal); }

  // After `run`, which leaves a transient class's rewards less their gains.
  ResidualSize residual() {
    if (gains_.closed()) subtract_gains();
    return residual_in_class(part_, rewards_, field::extra, 1);
  }

 private:
  void subtract_gains() {
    for (Index i = 0; i < block_.owned(); ++i) rewards_[i] -= part_.outputs[field::value][i];
  }

  Outcome recurrent(const Goal& goal) {
    const Communicator& communicator = block_.communicator();
    const double least =
        communicator.min(rewards_.empty() ? largest_value : std::ranges::min(rewards_));
    if (!communicator.any(
            std::ranges::any_of(rewards_, [&](double reward) { return reward != least; }))) {
      gains_.settle(least, 0);
      return {true};
    }
    // These are set at the end.
    for (const std::size_t f : {field::value, field::error})
      discard(part_.outputs[f], 0, bias_.size());
    const double allowed = goal.tolerance * goal.least_size;
    if (const auto hasty = Poisson::in_haste(block_, options_, meter_);
        hasty && by_cycles(*hasty, allowed).converged)
      return {true};
    Poisson poisson(block_, options_, meter_);
    return by_cycles(poisson, allowed);
  }

  Outcome by_cycles(Poisson& poisson, double allowed) {
    const Communicator& communicator = block_.communicator();
    Poisson::Gain gain = poisson.solve(rewards_, bias_, std::min(target_, allowed));
    if (gain.error() > allowed) gain = poisson.solve_sharply(rewards_, bias_);
    if (gain.error() > allowed) {
      // The bias is then too large for its residual, but the classes upstream can have a good gain.
      const Poisson::Gain renewal = poisson.by_renewal(rewards_).value_or(gain);
      if (renewal.error() < gain.error()) gain = renewal;
    }
    const double mean = poisson.centre(bias_, options_.tolerance);
    check_size(communicator, bias_);
    gains_.settle(gain.value, gain.error());
    const bool spent = !meter_.allows(8 * block_.moves.entries());
    return {gain.error() <= allowed &&
                mean <= 2 * options_.tolerance * largest_magnitude(communicator, bias_) + allowed,
            0, 0, 0, spent ? Obstacle::work_limit : Obstacle::rounding};
  }

  // The gain is an average of those that the class leads to, found like a probability.
  Outcome transient(Goal goal) {
    Outcome outcome{true};
    std::optional<BlockSolver> solver;
    if (block_.states() > 1)
      solver.emplace(block_, std::span<const std::uint8_t>(), options_, meter_);
    if (!gains_.settle_by_graph() && !gains_.settle_single()) {
      goal.residual_tolerance.reset();
      const Kept kept(meter_.checkpoint(), "value", part_.outputs[field::value]);
      outcome =
          solver->solve(narrowed(gains_.rewards_per_jump()), part_.outputs[field::value], goal);
      kept.settle();
      gains_.add_error(outcome.error_bound);
    }

    subtract_gains();
    const Buffer<double> b = narrowed(ClassStep(part_, rewards_, 1).rewards_per_jump(field::extra));
    check_size(block_.communicator(), b);
    if (solver) {
      const Kept kept(meter_.checkpoint(), "bias", bias_);
      const Outcome of_bias = solver->solve(b, bias_, Goal::of_norm(target_));
      kept.settle();
      if (outcome.converged) outcome = of_bias;
    } else {
      std::ranges::copy(b, bias_.begin());
    }
    check_size(block_.communicator(), bias_);
    // Rounding alone is left to the test of the whole.
    outcome.converged |= outcome.obstacle == Obstacle::rounding;
    return outcome;
  }

  ClassPart& part_;
  const Block& block_;
  std::span<double> rewards_, bias_;
  double target_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  ClassStep gains_;
};

}  // namespace

Evaluation evaluate_average(const Chain& chain, SpentRows* spent, std::span<const double> rewards,
                            const SolverOptions& options) {
  const Graph& graph = chain.transitions();
  const Communicator& communicator = graph.communicator();
  const Classes classes = find_classes(graph);
  const PathShares shares(graph, classes, options);
  const double size = largest_magnitude(communicator, rewards);
  const double allowed = options.tolerance * size;
  const double target =
      (options.residual_tolerance ? *options.residual_tolerance / graph.states() : allowed) / 2;

  Buffer<double> gains(rewards.size(), 0);
  Buffer<double> errors(rewards.size(), size);
  Buffer<double> bias(rewards.size(), 0);
  WorkMeter meter(std::max<Count>(graph.entries(), 1), options);
  Tally tally;
  ResidualSize residual;
  const auto visit = [&](ClassPart& part, WorkMeter& own) {
    Visitor visitor(part, target, options, own);
    tally.note(visitor.run(shares.goal_of(part.block, size)));
    if (part.spent) residual = visitor.residual();
  };
  if (!for_each_class(graph, classes, {{rewards}, {gains, errors, bias}, 3}, options.tuning, meter,
                      visit, spent)) {
    tally.note({.obstacle = Obstacle::work_limit});
  }
  Outcome outcome = tally.total(communicator, meter);
  outcome.error_bound = largest_magnitude(communicator, errors);

  Buffer<double> excess(rewards.begin(), rewards.end());
  Buffer<std::uint8_t> intact(rewards.size());
  for (Index i = 0; i < std::ssize(excess); ++i) {
    excess[i] -= gains[i];
    intact[i] = static_cast<std::uint8_t>(spent == nullptr || !spent->contains(i));
  }
  residual.add(
      ResidualSize::of(System(graph, 1, Unknowns::values, intact).residual(excess, bias, errors)));
  outcome.residual = residual.norm;
  // A transient state's bias can make up for any gain, so the residual alone says nothing of that.
  outcome.converged =
      outcome.error_bound <= allowed &&
      (options.residual_tolerance ? outcome.residual <= *options.residual_tolerance
                                  : outcome.converged && residual.largest <= allowed);
  return {{std::move(gains), outcome}, std::move(bias)};
}

}  // namespace valuerank
