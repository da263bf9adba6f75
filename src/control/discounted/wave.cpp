// Policy iteration carries news of a goal only a few steps further in each round. Backups in order
// of the distance from the goal carry it all the way, but for the steps that slip away from the
// goal, each of which costs another sweep. Those are undone nearby, so a state settles once a few
// dozen layers beyond it have values, and only a window of layers need be swept at a time.

#include "control/discounted/wave.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "control/discounted/layered_backups.hpp"
#include "pagerank/kept.hpp"
#include "valuerank/kernels/residual.hpp"

namespace valuerank::discounted {
namespace {

class Wave {
 public:
  Wave(const Problem& problem, Layers& layers, const SolverOptions& options, WorkMeter& meter)
      : problem_(problem), layers_(layers), options_(options), meter_(meter) {}

  void run(std::span<double> values) {
    const Communicator& communicator = problem_.communicator();
    const Index owned = problem_.owned();
    const Amend read_slots = [&](std::span<double> by_state) {
      for (Index i = 0; i < owned; ++i) by_state[i] = x_[layers_.slot_of(i)];
    };
    // A wave that is resumed passes quickly over the layers that had settled.
    const Kept kept(meter_.checkpoint(), "wave", owned, read_slots);
    if (const auto earlier = kept.recall()) std::ranges::copy(*earlier, values.begin());
    const Buffer<double> ghosts = problem_.halo().ghost_values<double>(values);
    std::unique_ptr<LayeredBackups> backups;
    communicator.agree([&] {
      backups = std::make_unique<LayeredBackups>(problem_, layers_);
      x_.resize(values.size() + ghosts.size());
    });
    for (Index i = 0; i < owned; ++i) x_[layers_.slot_of(i)] = values[i];
    for (Index g = 0; g < std::ssize(ghosts); ++g) x_[layers_.slot_of(owned + g)] = ghosts[g];

    while (tail_ < layers_.count() && affords(0)) round(*backups);
    if (tail_ < layers_.count()) kept.settle();
    read_slots(values);
  }

 private:
  // Settled layers that are still swept, to see whether they stay so.
  static constexpr Index watched_layers = 3;
  // At this width the front advances by a layer a sweep.
  static constexpr double window_layers = 48;
  // The window's tail never goes back further than this.
  static constexpr Index longest_retreat = 32;
  // A layer has settled when it moves by less than this share of the residual that is allowed.
  static constexpr double settled_share = 1.0 / 8;
  // The sweeps that the window may take without its tail advancing. Its values then circle
  // in a loop that fades only as fast as the discount, which is a task for policy iteration.
  static constexpr int patience = 400;
  static constexpr int most_lone_sweeps = 256;

  // The next sweep reads at most a pass, and so does the certificate.
  [[nodiscard]] bool affords(Count more) const {
    return meter_.allows(more + 2 * problem_.mdp.choices().entries());
  }

  // Collective. One sweep in step with the other ranks, or many where no ghost's value changes.
  void round(LayeredBackups& backups) {
    const Communicator& communicator = problem_.communicator();
    Count entries = 0;
    if (front_ < border_) {
      for (int sweeps = 0; sweeps < most_lone_sweeps && front_ < border_ &&
                           tail_ < layers_.count() && affords(entries * communicator.size());
           ++sweeps) {
        advance(sweep(backups, entries));
      }
      std::array least{-tail_, -front_, -farthest_tail_, -abandoned_, idle_sweeps_};
      communicator.max_each<Index>(least);
      tail_ = -least[0];
      front_ = -least[1];
      farthest_tail_ = -least[2];
      abandoned_ = -least[3];
      idle_sweeps_ = least[4];
      credit_ = 0;
      border_ = communicator.min(border());
    } else {
      const Index moved = sweep(backups, entries);
      layers_.update_ghosts(tail_, front_, x_);
      std::array least{-moved, -border()};
      communicator.max_each<Index>(least);
      advance(-least[0]);
      border_ = -least[1];
    }
    meter_.add(communicator.sum(entries));
    meter_.report(std::numeric_limits<double>::infinity());
  }

  // A window whose front is before this layer holds none of this rank's shared states.
  [[nodiscard]] Index border() const {
    const Index shared = layers_.next_shared(abandoned_);
    return shared == layers_.count() ? std::numeric_limits<Index>::max() : shared;
  }

  // Returns the first of this rank's layers in the window that has not settled.
  Index sweep(LayeredBackups& backups, Count& entries) {
    const Index first = layers_.first_slot(tail_);
    const Index end = layers_.first_slot(front_);
    if (first == end) return front_;
    size_ = std::max(size_, tail_ > 0 ? std::abs(x_[first]) : 0);
    const double wanted = options_.residual_tolerance
                              ? *options_.residual_tolerance / problem_.mdp.partition().states()
                              : options_.tolerance * (1 - problem_.discount) * size_;
    const double threshold =
        std::max(wanted * settled_share, 4 * unit_roundoff * std::abs(x_[end - 1]));
    backups.forget_before(layers_.first_slot(abandoned_));
    const LayeredBackups::Sweep swept = backups.sweep(first, end, threshold, x_);
    entries += swept.entries;
    return swept.first_moved == end ? front_ : layers_.layer_of(swept.first_moved);
  }

  void advance(Index first_moved) {
    const Index count = layers_.count();
    tail_ = first_moved == count ? count : std::max(first_moved - watched_layers, abandoned_);
    idle_sweeps_ = tail_ > farthest_tail_ ? 0 : idle_sweeps_ + 1;
    if (idle_sweeps_ > patience) {
      tail_ = abandoned_ = front_;
      idle_sweeps_ = 0;
    }
    farthest_tail_ = std::max(farthest_tail_, tail_);
    abandoned_ = std::max(abandoned_, tail_ - longest_retreat);
    const double ratio = window_layers / std::max<double>(front_ - tail_, window_layers / 4);
    credit_ += ratio * ratio;
    const auto admitted = static_cast<Index>(credit_);
    credit_ -= admitted;
    front_ += std::min(admitted, count - front_);
  }

  const Problem& problem_;
  Layers& layers_;
  const SolverOptions& options_;
  WorkMeter& meter_;
  Buffer<double> x_;
  // The window is the layers [tail_, front_). It never goes back before `abandoned_`.
  Index abandoned_ = 0, tail_ = 0, front_ = 1;
  Index border_ = 0;
  Index farthest_tail_ = 0;
  Index idle_sweeps_ = 0;
  double credit_ = 0;  // The part of a layer that the front has yet to advance.
  double size_ = 0;    // The largest settled |value| seen.
};

}  // namespace

void send_wave(const Problem& problem, std::span<const Index> sources, const SolverOptions& options,
               WorkMeter& meter, std::span<double> values) {
  // News from further away is discounted to nothing.
  const double horizon = std::log(unit_roundoff) / std::log(problem.discount) + 1;
  Layers layers(problem, sources,
                static_cast<Index>(std::min<double>(horizon, problem.mdp.partition().states())));
  Wave(problem, layers, options, meter).run(values);
}

}  // namespace valuerank::discounted
