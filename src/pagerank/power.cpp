#include <cmath>

#include "pagerank/corrector.hpp"

namespace valuerank {
namespace {

// x ← b + c·M·x, which is value iteration, or with rescaling PageRank's power iteration. Each step
// is certified, since its only work is the residual.
class PowerCorrector : public Corrector {
 public:
  void improve(Iterate& iterate, double target) override {
    // In exact arithmetic so many steps reach the target, even from a residual in one state.
    const System& system = iterate.system();
    const double reduction =
        target / iterate.certificate().norm / static_cast<double>(system.active_states());
    const double enough = std::log(reduction) / std::log(system.factor());
    for (Count steps = 0; static_cast<double>(steps) <= enough && iterate.affords(0); ++steps) {
      step(iterate);
      const Certificate& now = iterate.certificate();
      if (now.met || now.at_rounding_level || now.finishing_shift != 0) return;
    }
  }

 private:
  static void step(Iterate& iterate) {
    const auto [x, residual, certificate] = iterate.borrow();
    // Scaling x so that the residual sums to zero returns the dangling nodes' mass to the restart.
    const bool rescale = !iterate.system().of_values() && certificate.summary.total > 0;
    const double growth = rescale ? certificate.summary.sum / (1 - certificate.summary.sum) : 0;
    const std::span b = iterate.b();
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += residual[i] + growth * (x[i] + residual[i] - b[i]);
    }
  }
};

}  // namespace

std::unique_ptr<Corrector> make_power_corrector(const System& /*system*/,
                                                const SolverOptions& /*options*/) {
  return std::make_unique<PowerCorrector>();
}

}  // namespace valuerank
