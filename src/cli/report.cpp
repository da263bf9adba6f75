#include "cli/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/checkpoints.hpp"
#include "cli/memory_needs.hpp"
#include "cli/progress_line.hpp"
#include "pagerank/spare_memory.hpp"
#include "valuerank/base/names.hpp"
#include "valuerank/pagerank/trace.hpp"

namespace valuerank {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Collective. The finite value that is greatest times `sign`, such as "0.25 at state 17".
std::string highest(const Partition& partition, const StateIds& ids, std::span<const double> values,
                    double sign) {
  const Communicator& communicator = partition.communicator();
  const auto height = [&](double value) { return std::isfinite(value) ? sign * value : -infinity; };
  const auto best = std::ranges::max_element(values, {}, height);
  const double own = best != values.end() ? height(*best) : -infinity;
  const double overall = communicator.max(own);
  const int holder = communicator.min(own == overall ? communicator.rank() : communicator.size());
  std::string id = own > -infinity ? ids.text(static_cast<Index>(best - values.begin())) : "";
  communicator.broadcast(id, holder);
  return fmt::format("{:.9g} at state {}", sign * overall, id);
}

// Collective.
std::string describe_range(const Partition& partition, const StateIds& ids,
                           std::span<const double> values) {
  const Communicator& communicator = partition.communicator();
  std::vector<std::string> parts;
  if (communicator.any(std::ranges::any_of(values, [](double x) { return std::isfinite(x); }))) {
    const std::string lowest = highest(partition, ids, values, -1);
    parts.push_back(fmt::format("from {} to {}", lowest, highest(partition, ids, values, 1)));
  }
  for (const double end : {-infinity, infinity}) {
    const auto states = communicator.sum<Count>(std::ranges::count(values, end));
    if (states > 0) parts.push_back(fmt::format("{} at {}", end, counted(states, "state")));
  }
  return fmt::format("values {}", fmt::join(parts, ", and "));
}

// Collective.
double mean_of_finite(const Communicator& communicator, std::span<const double> values) {
  std::array<double, 2> sums{};
  for (const double value : values) {
    if (std::isfinite(value)) sums = {sums[0] + value, sums[1] + 1};
  }
  communicator.sum_each<double>(sums);
  return sums[0] / sums[1];
}

// A trace as columns of a result, whose first rank writes all of it.
class TraceColumns {
 public:
  TraceColumns(const Communicator& communicator, const Trace& trace) {
    if (communicator.rank() != 0) return;
    for (const TracePoint& point : trace.points()) {
      for (std::size_t k = 0; k < fields.size(); ++k) data_[k].push_back(point.*fields[k].second);
    }
  }

  void append_to(std::vector<Column>& columns) const {
    for (std::size_t k = 0; k < fields.size(); ++k) {
      columns.push_back({fields[k].first, std::span<const double>(data_[k])});
    }
  }

 private:
  static constexpr std::array fields{std::pair{"trace/work", &TracePoint::work},
                                     std::pair{"trace/seconds", &TracePoint::seconds},
                                     std::pair{"trace/residual", &TracePoint::residual},
                                     std::pair{"trace/mean_value", &TracePoint::mean_value}};
  std::array<std::vector<double>, fields.size()> data_;
};

// Warns at once of a method that is left out, since the solve may take very long without it.
class Shortage {
 public:
  Shortage(const Communicator& communicator, const Arguments& arguments)
      : communicator_(communicator),
        spare_(arguments.memory_per_rank, [this](std::string_view method, double bytes) {
          if (std::exchange(met_, true) || communicator_.rank() != 0) return;
          fmt::print(stderr,
                     "warning: going on without {}, which needs at least {} a rank; the solve may "
                     "be slow or fail\n",
                     method, in_units(bytes));
        }) {}

  // Collective.
  [[nodiscard]] bool met() const { return communicator_.any(met_); }

 private:
  Communicator communicator_;
  bool met_ = false;
  SpareMemory spare_;
};

const char* explain(Obstacle obstacle, bool lacked_memory) {
  if (obstacle == Obstacle::work_limit) return "--max-work was reached";
  if (lacked_memory) return "a stronger method did not fit; try more memory, or a larger --tol";
  if (obstacle == Obstacle::rounding) return "rounding allows no more; try a larger --tol";
  return "the method has stopped gaining; try another, or a larger --tol";
}

// Collective. A solve that stops at a checkpoint still has its summary printed.
Answer solve_or_stop(const Communicator& communicator, const Arguments& arguments, Summary& summary,
                     SolverOptions options,
                     const std::function<Answer(const SolverOptions&)>& solve) {
  double work = 0;
  try {
    ProgressLine line(communicator);
    options.progress = [&](const Progress& progress) {
      work = progress.work;
      line.show(progress);
    };
    // A signal during the load is answered before any set-up.
    if (options.checkpoint != nullptr) options.checkpoint->answer(options.checkpoint->call());
    return solve(options);
  } catch (const StoppedAtCheckpoint&) {
    work = communicator.max(work);
    summary.end_solve(name_in(method_names, options.method), {false, infinity, infinity, work});
    summary.say(fmt::format("stopped after {:.1f} passes; the same command resumes from {}", work,
                            arguments.checkpoint.value()));
    summary.finish();
    throw;
  }
}

}  // namespace

bool solve_and_report(const Arguments& arguments, Summary& summary, const Placement& states,
                      const std::function<Answer(const SolverOptions&)>& solve) {
  const Communicator& communicator = states.partition().communicator();
  SolverOptions options = arguments.solver;
  Trace trace;
  if (arguments.trace) options.trace = &trace;
  std::unique_ptr<CheckpointFile> checkpoint;
  if (arguments.checkpoint) checkpoint = CheckpointFile::open(arguments, summary, states);
  options.checkpoint = checkpoint.get();
  const bool resumed = checkpoint && checkpoint->resumed();
  summary.add("resumed", resumed);
  if (resumed) summary.say("resumed from " + *arguments.checkpoint);
  const Shortage shortage(communicator, arguments);
  const Answer answer = solve_or_stop(communicator, arguments, summary, options, solve);
  const Solution& solution = answer.solution;
  const Outcome& outcome = solution.outcome;
  if (arguments.trace) {
    trace.record([&](double seconds) {
      return TracePoint{outcome.work, communicator.max(seconds), outcome.residual,
                        mean_of_finite(communicator, solution.values)};
    });
  }

  const std::string method = name_in(method_names, options.method);
  summary.end_solve(method, outcome);
  // This comes first, so that a result that cannot be written costs no second solve.
  const std::optional<SharedError> unsaved = checkpoint ? checkpoint->try_to_save() : std::nullopt;
  checkpoint.reset();
  if (options.method == Method::rlgl)
    summary.add("schedule", name_in(schedule_names, options.schedule));
  summary.add(options.residual_tolerance ? "residual_tolerance" : "tolerance",
              options.residual_tolerance.value_or(options.tolerance));
  summary.say(fmt::format("{}: {} after {:.1f} passes, with an error of at most {:.2e} ({})",
                          method, outcome.converged ? "converged" : "NOT converged", outcome.work,
                          outcome.error_bound, name_in(bound_kind_names, outcome.bound_kind)));
  std::vector<Column> columns = answer.more_columns;
  columns.insert(columns.begin(), {"value", std::span<const double>(solution.values)});
  const TraceColumns course(communicator, trace);
  if (arguments.trace) course.append_to(columns);
  const OriginalColumns original(states, std::move(columns));
  summary.say(describe_range(states.original(), states.ids(),
                             std::get<std::span<const double>>(original.get().front().values)));
  summary.finish(states.original(), states.ids(), original.get(), [&] {
    if (answer.write_more) answer.write_more(solution);
  });
  const bool lacked_memory = !outcome.converged && shortage.met();
  if (!outcome.converged && communicator.rank() == 0) {
    fmt::print(stderr, "valuerank: not converged, with an error bound of {:.2e}: {}\n",
               outcome.error_bound,
               answer.advice.value_or(explain(outcome.obstacle, lacked_memory)));
  }
  if (unsaved) {
    throw SharedError(unsaved->fault(),
                      fmt::format("{}; all but the checkpoint is done", unsaved->what()));
  }
  return outcome.converged;
}

}  // namespace valuerank
