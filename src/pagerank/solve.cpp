#include "valuerank/pagerank/solve.hpp"

#include <algorithm>

#include "pagerank/class_by_class.hpp"
#include "pagerank/refine.hpp"

namespace valuerank {

Solution solve_fixed_point(const Graph& matrix, Unknowns unknowns, double factor,
                           std::span<const double> b, Buffer<double> start,
                           const SolverOptions& options) {
  const System system({matrix.rows(), factor, unknowns, {}}, matrix.partition(), matrix.ghosts(),
                      matrix.halo());
  const Goal goal{options.tolerance, options.residual_tolerance};
  WorkMeter meter(system.active_entries(), options);
  Solution solution{std::move(start), {}};
  const auto refine_whole = [&](double work_limit) {
    meter.set_limit(std::min(work_limit, options.max_work));
    Iterate iterate(system, b, solution.values, goal, meter);
    solution.outcome = refine(iterate, options);
    return solution.outcome.converged;
  };

  // The baselines take the matrix as it comes.
  if (options.method == Method::power || options.method == Method::petsc) {
    refine_whole(options.max_work);
    return solution;
  }
  // Finding the classes costs as much as 10 to 20 tuned passes, all that most models need. The
  // other methods only check here whether they start at the answer.
  const double passes_first =
      options.method == Method::automatic ? options.tuning.passes_before_classes : 0;
  if (refine_whole(passes_first) || meter.passes() + 2 > options.max_work) return solution;

  if (Classes classes = find_classes(matrix); classes.count > 1) {
    meter.set_limit(options.max_work - 1);  // One pass must remain for the certificate.
    solve_class_by_class(system, std::move(classes), b, solution.values, goal, meter, options);
  }
  refine_whole(options.max_work);
  return solution;
}

}  // namespace valuerank
