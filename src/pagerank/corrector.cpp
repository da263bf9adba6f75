#include "pagerank/corrector.hpp"

#include "pagerank/sweep_corrector.hpp"

namespace valuerank {

std::unique_ptr<Corrector> make_corrector(const System& system, const SolverOptions& options) {
  switch (options.method) {
    case Method::rlgl:
      return make_rlgl_corrector(system, options);
    case Method::push:
      return make_push_corrector(system, options);
    case Method::power:
      return make_power_corrector(system, options);
    case Method::petsc:
      return make_petsc_corrector(system, options);
    case Method::gauss_seidel:
      return make_gauss_seidel_corrector(system);
    case Method::prioritized:
      return make_prioritized_corrector(system);
    case Method::reversal:
    case Method::monte_carlo:
    case Method::automatic:
      break;
  }
  return make_sweep_corrector(system, options.tuning, Means::all);
}

}  // namespace valuerank
