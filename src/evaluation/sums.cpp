#include <cmath>

#include "evaluation/by_reversal.hpp"
#include "evaluation/class_residual.hpp"
#include "evaluation/class_walk.hpp"
#include "evaluation/endless.hpp"
#include "evaluation/rare_exits.hpp"
#include "pagerank/kept.hpp"
#include "valuerank/reversal/stationary.hpp"

namespace valuerank {
namespace {

using Kind = Criterion::Kind;

constexpr double infinity = std::numeric_limits<double>::infinity();
// A probability's relative tolerance, in units of the absolute one.
constexpr double relative_allowance = 100;

// The outputs of the literal route, after the carried ones.
enum Recorded : std::size_t { weight = field::extra + 1, restart, pagerank, lambda, end_of_record };

// Solves one class.
class Visitor {
 public:
  Visitor(ClassPart& part, const Criterion& criterion, const PathShares& shares,
          const SolverOptions& options, WorkMeter& meter)
      : part_(part),
        block_(part.block),
        criterion_(criterion),
        shares_(shares),
        options_(options),
        meter_(meter),
        rewards_(part.inputs.empty() ? std::span<const double>() : part.inputs[0]),
        step_(part, rewards_, criterion.discount),
        x_(part.outputs[field::value]) {}

  Outcome run() {
    const bool literal = options_.method == Method::reversal;
    if (literal) reverse();
    part_.block.discount_by(criterion_.discount);
    Outcome outcome = settle();
    if (reversal_) reversal_->start({}, part_.outputs[restart], part_.outputs[pagerank], {});
    if (criterion_.kind == Kind::reach) carry(relative_error_);
    if (!record_.converged) outcome = {false, outcome.error_bound, 0, 0, record_.obstacle};
    return outcome;
  }

 private:
  Outcome settle() {
    if (step_.closed() && criterion_.kind == Kind::until) {
      step_.settle(infinity, 0);
      return {true};
    }
    if (step_.settle_by_graph()) return {true};
    if (step_.closed()) {
      return total_of_closed_class(part_, step_, rewards_, options_.tolerance * shares_.of(block_),
                                   options_, meter_);
    }
    relative_error_ = 4 * unit_roundoff;
    if (!step_.settle_single()) return solve();
    check_size(block_.communicator(), x_);
    return {true};
  }

  void reverse() {
    if (block_.states() == 1) {
      std::ranges::fill(part_.outputs[lambda], survival(block_, part_.outputs[weight]).lambda);
      return;
    }
    reversal_ = std::make_unique<ByReversal>(block_, criterion_.discount, options_, meter_);
    record_ = reversal_->weights().outcome;
    part_.outputs[weight] = reversal_->weights().values;
    std::ranges::fill(part_.outputs[lambda], reversal_->lambda());
  }

  Outcome solve() {
    Buffer<long double> wide_b = step_.rewards_per_jump();
    const Buffer<double> b = narrowed(wide_b);
    check_size(block_.communicator(), b);
    const bool reach = criterion_.kind == Kind::reach;
    if (!reach) release(wide_b);
    discard(part_.outputs[field::error], 0, x_.size());  // It is set at the end.
    const Goal goal = shares_.goal_of(block_, reach ? 0 : step_.largest_beyond());
    BlockSolver solver(block_, {}, options_, meter_, BlockSolver::Stage::sweeps,
                       BlockSolver::Stage::multigrid);
    if (reversal_) {
      reversal_->start(b, part_.outputs[restart], part_.outputs[pagerank], x_);
      solver.use(std::move(reversal_));
    }
    const Kept kept(meter_.checkpoint(), "value", x_);
    const auto attempt = [&]() -> ProbabilityBounds {
      if (!reach) return {solver.solve(b, x_, goal), 0};
      // The bound has two parts, which are equal at the least probability.
      return solve_positive(block_, solver, wide_b, x_, goal,
                            relative_allowance * goal.tolerance / 2, options_, meter_,
                            kept.restored());
    };
    ProbabilityBounds bounds = attempt();
    // Rounding is to blame for a failure only where the horizon is near.
    const bool stiff = bounds.absolute.obstacle == Obstacle::no_progress || solver.is_stiff();
    if (!bounds.absolute.converged && stiff && options_.method == Method::automatic &&
        solver.elimination() == nullptr) {
      if (!reach) wide_b = step_.rewards_per_jump();
      if (const auto by_cycles =
              solve_by_cycles(block_, wide_b, x_, goal.tolerance, options_, meter_)) {
        bounds = *by_cycles;
      } else if (solver.elimination(SparseElimination::Effort::utmost) != nullptr) {
        bounds = attempt();
      }
    }
    check_size(block_.communicator(), x_);
    for (double& value : x_) value = reach ? std::min(value, 1.0) : value;
    kept.settle();
    relative_error_ += bounds.relative;
    step_.add_error(bounds.absolute.error_bound);
    return bounds.absolute;
  }

  // A probability is a positive combination of those beyond, so it inherits their relative error.
  void carry(double own) {
    const Buffer<double>& beyond = part_.beyond[field::extra];
    const double inherited =
        block_.communicator().max(beyond.empty() ? 0 : std::ranges::max(beyond));
    std::ranges::fill(part_.outputs[field::extra],
                      own + inherited + (std::isfinite(own + inherited) ? own * inherited : 0));
  }

  ClassPart& part_;
  const Block& block_;
  const Criterion& criterion_;
  const PathShares& shares_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  std::span<const double> rewards_;
  ClassStep step_;
  std::span<double> x_;
  std::unique_ptr<ByReversal> reversal_;
  Outcome record_{true};
  double relative_error_ = 0;
};

void refuse_undefined(const Partition& partition, const StateIds& ids,
                      std::span<const double> values, std::span<const double> reasons) {
  partition.communicator().agree([&] {
    const auto state = static_cast<Index>(
        std::ranges::find_if(values, [](double value) { return std::isnan(value); }) -
        values.begin());
    if (state == partition.owned()) return;
    const bool oscillates = reasons[state] == static_cast<double>(Undefined::oscillates);
    throw Error(Fault::bad_input,
                fmt::format("the total reward from state {} has no limit: {}; use --average, or a "
                            "--discount below 1",
                            ids.text(state),
                            oscillates ? "its partial sums oscillate for ever"
                                       : "it can reach both a sum of +inf and one of -inf"),
                partition.first() + state);
  });
}

// Collective. The l1 norm of the Bellman residual of the finite values outside the set, in the
// rows that are not spent.
double residual_of(const Graph& graph, const SpentRows* spent, std::span<const double> rewards,
                   const Criterion& criterion, std::span<const double> values) {
  Buffer<std::uint8_t> active(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) {
    active[i] = static_cast<std::uint8_t>(std::isfinite(values[i]) &&
                                          (spent == nullptr || !spent->contains(i)) &&
                                          (criterion.set.empty() || criterion.set[i] == 0));
  }
  Buffer<double> residual(values.size());
  return System(graph, criterion.discount, Unknowns::values, active)
      .residual(rewards, values, residual)
      .absolute_sum;
}

}  // namespace

Evaluation evaluate_sums(const Chain& chain, SpentRows* spent, const StateIds& ids,
                         std::span<const double> rewards, const Criterion& criterion,
                         const SolverOptions& options, Buffer<double> start) {
  const Graph& graph = chain.transitions();
  const Communicator& communicator = graph.communicator();
  const Index owned = graph.partition().owned();
  const bool reach = criterion.kind == Kind::reach;
  const bool literal = options.method == Method::reversal;
  Classes classes = find_classes(graph, {.stopped = criterion.set});

  std::vector<Buffer<double>> outputs(literal ? end_of_record : field::extra + (reach ? 1 : 0));
  outputs[field::value] = std::move(start);
  for (std::size_t f = field::error; f < outputs.size(); ++f)
    outputs[f].assign(owned, f < weight ? infinity : 1);
  Buffer<double>& values = outputs[field::value];
  for (Index i = 0; i < owned; ++i) {
    if (!(std::abs(values[i]) <= (reach ? 1 : largest_value))) values[i] = 0;
    if (criterion.set.empty() || criterion.set[i] == 0) continue;
    classes.size[i] = 0;
    values[i] = reach ? 1 : 0;
    outputs[field::error][i] = 0;
    if (reach) outputs[field::extra][i] = 0;
  }
  ClassFields fields{{}, {outputs.begin(), outputs.end()}, field::extra + (reach ? 1 : 0)};
  if (!reach) fields.inputs.push_back(rewards);

  const PathShares shares(graph, classes, options);
  WorkMeter meter(std::max<Count>(graph.entries(), 1), options);
  Tally tally;
  double spent_residual = 0;
  const auto visit = [&](ClassPart& part, WorkMeter& own) {
    tally.note(Visitor(part, criterion, shares, options, own).run());
    // A class's values are all finite, or none is.
    const auto finite = [](double value) { return std::isfinite(value); };
    if (!part.spent ||
        communicator.any(std::ranges::any_of(part.outputs[field::value], std::not_fn(finite))))
      return;
    spent_residual = residual_in_class(part, reach ? std::span<const double>() : part.inputs[0],
                                       field::value, criterion.discount)
                         .norm;
  };
  if (!for_each_class(graph, classes, fields, options.tuning, meter, visit, spent))
    tally.note({.obstacle = Obstacle::work_limit});
  refuse_undefined(graph.partition(), ids, values, outputs[field::error]);

  std::array<double, 3> greatest{};
  auto& [size, error, relative_error] = greatest;
  for (Index i = 0; i < owned; ++i) {
    if (std::isfinite(values[i])) size = std::max(size, std::abs(values[i]));
    error = std::max(error, outputs[field::error][i]);
    if (reach) relative_error = std::max(relative_error, outputs[field::extra][i]);
  }
  communicator.max_each<double>(greatest);
  Outcome outcome = tally.total(communicator, meter);
  const bool recorded = outcome.converged || !literal;
  outcome.error_bound = reach ? std::min(error, 1.0) : error;
  outcome.residual =
      spent_residual +
      residual_of(graph, spent, reach ? std::span<const double>() : rewards, criterion, values);
  outcome.converged =
      recorded && (options.residual_tolerance
                       ? outcome.residual <= *options.residual_tolerance &&
                             outcome.obstacle != Obstacle::work_limit
                       : error <= options.tolerance * (size - error) &&
                             2 * relative_error <= relative_allowance * options.tolerance);

  Evaluation evaluation{{std::move(values), outcome}};
  if (literal) {
    Buffer<double> lambdas = per_class(communicator, classes.class_of, outputs[lambda]);
    evaluation.reversal = {std::move(classes.class_of), std::move(outputs[weight]),
                           std::move(outputs[restart]), std::move(outputs[pagerank]),
                           std::move(lambdas)};
  }
  return evaluation;
}

}  // namespace valuerank
