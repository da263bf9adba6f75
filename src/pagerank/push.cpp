#include <algorithm>
#include <cmath>

#include "pagerank/corrector.hpp"
#include "pagerank/green_lights.hpp"

namespace valuerank {
namespace {

// Gives a green light to every state whose residual is above a threshold, until there is none. It
// works from a queue while few are, so a local answer costs local work, and sweeps otherwise.
class Push {
 public:
  Push(const CashFlow& flow, Iterate& iterate, double target)
      : flow_(flow), iterate_(iterate), lights_(flow, iterate), patience_(iterate) {
    const double norm = lights_.reachable(target);
    const auto states = static_cast<double>(iterate.system().active_states());
    threshold_ = lights_.certificate().norm_of(norm, norm / states);
  }

  void run() {
    const Communicator& communicator = iterate_.system().communicator();
    const auto enqueue = [this](Index state, double before) { note_change(state, before); };
    refill_queue();
    while (lights_.affords_round() && communicator.any(sweeping_ || !queue_.empty()) && gains()) {
      if (sweeping_) {
        sweep();
        lights_.end_round(GreenLights::ignore);
        refill_queue();
      } else {
        drain_queue(enqueue);
        lights_.end_round(enqueue);
        if (std::ssize(queue_) > few()) refill_queue();
      }
      lights_.trace();
    }
    lights_.add_to(lights_.x());
  }

 private:
  [[nodiscard]] Index few() const { return flow_.states() / 16; }
  bool due(Index state) { return std::abs(lights_.residual()[state]) > threshold_; }

  // Collective. It looks only now and then, since that takes a look at every state.
  bool gains() {
    const System& system = iterate_.system();
    const Count work = iterate_.meter().entries();
    if (work < next_look_) return true;
    next_look_ = work + 2 * (system.active_entries() + system.active_states());
    const double norm = lights_.measure().norm;
    iterate_.report(norm);
    return patience_.lasts(norm);
  }

  // Outside a sweep, every state that is due stands in the queue.
  void note_change(Index state, double before) {
    if (std::abs(before) <= threshold_ && due(state)) queue_.push_back(state);
  }

  void refill_queue() {
    queue_.clear();
    for (Index i = 0; i < flow_.states() && std::ssize(queue_) <= few(); ++i) {
      if (due(i)) queue_.push_back(i);
    }
    sweeping_ = std::ssize(queue_) > few();
  }

  void sweep() {
    for (Index i = 0; i < flow_.states(); ++i) {
      if (due(i)) lights_.give(i, GreenLights::ignore);
    }
  }

  // Stops after a fraction of a pass, so that other ranks get news in time.
  template <class Changed>
  void drain_queue(Changed enqueue) {
    const Count budget = std::max<Index>(flow_.states() / 4, 1);
    std::size_t head = 0;
    for (; head < queue_.size() && lights_.round_work() < budget; ++head) {
      const Index state = queue_[head];
      if (!due(state)) continue;
      lights_.give(state, enqueue);
      if (due(state)) queue_.push_back(state);
    }
    queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(head));
  }

  const CashFlow& flow_;
  Iterate& iterate_;
  GreenLights lights_;
  Patience patience_;
  Count next_look_ = 0;
  double threshold_ = 0;
  std::vector<Index> queue_;
  bool sweeping_ = false;
};

class PushCorrector : public Corrector {
 public:
  explicit PushCorrector(const System& system) : flow_(cash_flow_of(system)) {}

  void improve(Iterate& iterate, double target) override { Push(flow_, iterate, target).run(); }

 private:
  CashFlow flow_;
};

}  // namespace

std::unique_ptr<Corrector> make_push_corrector(const System& system,
                                               const SolverOptions& /*options*/) {
  return std::make_unique<PushCorrector>(system);
}

}  // namespace valuerank
