#include "pagerank/convergence.hpp"
#include "pagerank/corrector.hpp"

namespace valuerank {
namespace {

// x ← b + c·M·x, which is value iteration, or with rescaling PageRank's power iteration. Each step
// is certified, since its only work is the residual.
class PowerCorrector : public Corrector {
 public:
  void improve(Iterate& iterate, double /*target*/) override {
    for (Patience patience(iterate);
         iterate.affords(0) && patience.lasts(iterate.certificate().norm);) {
      step(iterate);
      const Certificate& now = iterate.certificate();
      if (now.met || now.at_rounding_level || now.finishing_shift != 0) return;
    }
  }

 private:
  static void step(Iterate& iterate) {
    const auto [x, residual, certificate] = iterate.borrow();
    // Scaling x so that the residual sums to zero returns the dangling nodes' mass to the restart.
    const System& system = iterate.system();
    const bool rescale =
        !system.of_values() && system.factor() < 1 && certificate.summary.total > 0;
    const double growth = rescale ? certificate.summary.sum / (1 - certificate.summary.sum) : 0;
    const double share = relaxation(system);
    const std::span b = iterate.b();
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += share * residual[i] + growth * (x[i] + residual[i] - b[i]);
    }
  }
};

}  // namespace

std::unique_ptr<Corrector> make_power_corrector(const System& /*system*/,
                                                const SolverOptions& /*options*/) {
  return std::make_unique<PowerCorrector>();
}

}  // namespace valuerank
