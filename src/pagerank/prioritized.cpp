#include <cmath>

#include "pagerank/corrector.hpp"
#include "pagerank/green_lights.hpp"
#include "valuerank/kernels/residual_queue.hpp"

namespace valuerank {
namespace {

// Prioritized sweeping: always update the state with the largest |residual|. Between exchanges a
// rank does so among its own states, unless these are far behind another rank's.
class PrioritizedCorrector : public Corrector {
 public:
  explicit PrioritizedCorrector(const System& system)
      : system_(system), flow_(cash_flow_of(system)) {}

  void improve(Iterate& iterate, double target) override {
    if (sweeps_) return sweeps_->improve(iterate, target);
    GreenLights lights(flow_, iterate);
    Queue queue(lights.residual());
    const auto note = [&](Index state, double before) { queue.note(state, before); };
    const bool alone = iterate.system().communicator().size() == 1;
    const double reachable = lights.reachable(target);
    for (Patience patience(iterate); lights.affords_round();) {
      const auto [greatest, norm] = lights.measure();
      iterate.report(norm);
      stalled_ = !patience.lasts(norm);
      if (norm <= reachable || stalled_) break;
      const double enough =
          std::max(lights.certificate().norm_of(reachable, 0), alone ? 0 : greatest / 8);
      for (Index state = queue.top(); state != Queue::none; state = queue.top()) {
        if (std::abs(lights.residual()[state]) <= enough || !lights.has_room_for(state)) break;
        const double delta = lights.take(state);
        queue.note_served(state);
        flow_.prefetch(queue.likely_top());
        lights.spread(state, delta, note);
      }
      if (!lights.end_round(note)) break;
      lights.trace();
    }
    lights.add_to(lights.x());
  }

  // A hub can come first after every few of its neighbours, so that one sweep's gain costs
  // thousands of passes.
  bool fall_back() override {
    if (sweeps_ || !stalled_) return false;
    sweeps_ = make_gauss_seidel_corrector(system_);
    return true;
  }

 private:
  using Queue = ResidualQueue<false>;

  const System& system_;
  CashFlow flow_;
  bool stalled_ = false;
  std::unique_ptr<Corrector> sweeps_;
};

}  // namespace

std::unique_ptr<Corrector> make_prioritized_corrector(const System& system) {
  return std::make_unique<PrioritizedCorrector>(system);
}

}  // namespace valuerank
