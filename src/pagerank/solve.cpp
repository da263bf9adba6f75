#include "valuerank/pagerank/solve.hpp"

#include <algorithm>

#include "pagerank/class_by_class.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/refine.hpp"
#include "pagerank/sweep_corrector.hpp"

namespace valuerank {
namespace {

Outcome solve_in_place(const Graph& matrix, const System& system, std::span<const double> b,
                       std::span<double> x, const SolverOptions& options) {
  const Goal goal{options.tolerance, options.residual_tolerance};
  WorkMeter meter(system.active_entries(), options);
  Outcome outcome;
  const bool automatic = options.method == Method::automatic;
  const auto refine_whole = [&](double work_limit, Means means) {
    meter.set_limit(std::min(work_limit, options.max_work));
    Iterate iterate(system, b, x, goal, meter);
    outcome = Refiner(system, options,
                      automatic ? make_sweep_corrector(system, options.tuning, means) : nullptr)
                  .run(iterate);
    return outcome.converged;
  };

  // The baselines take the matrix as it comes.
  if (!automatic && options.method != Method::rlgl && options.method != Method::push) {
    refine_whole(options.max_work, Means::all);
    return outcome;
  }
  // Finding the classes costs as much as 10 to 20 tuned passes, all that most models need. The
  // other methods only check here whether they start at the answer.
  const double passes_first = automatic ? options.tuning.passes_before_classes : 0;
  if (refine_whole(passes_first, Means::first_sweeps) || meter.passes() + 2 > options.max_work)
    return outcome;

  Means means = outcome.obstacle == Obstacle::no_progress ? Means::beyond_sweeps : Means::all;
  if (Classes classes = find_classes(matrix); classes.count > 1) {
    meter.set_limit(options.max_work - 1);  // One pass must remain for the certificate.
    solve_class_by_class(system, std::move(classes), b, x, goal, meter, options);
    means = Means::all;
  }
  refine_whole(options.max_work, means);
  return outcome;
}

}  // namespace

Solution solve_fixed_point(const Graph& matrix, Unknowns unknowns, double factor,
                           std::span<const double> b, Buffer<double> start,
                           const SolverOptions& options) {
  const Kept kept(options.checkpoint, "value", start);
  const Outcome outcome =
      solve_in_place(matrix, System(matrix, factor, unknowns), b, start, options);
  kept.settle();
  return {std::move(start), outcome};
}

}  // namespace valuerank
