#include "pagerank/sweeper.hpp"

#include <algorithm>

namespace valuerank {

template <class Real>
Sweeper<Real>::Sweeper(const System& system, const Tuning& tuning)
    : halo_(system.halo()),
      offsets_(std::is_same_v<Real, float> ? dominant_offsets(system.equation())
                                           : std::vector<Index>()),
      banded_(system.communicator().any(!offsets_.empty())),
      traffic_(plan_sweeps(system, !offsets_.empty(), sizeof(Real), tuning)),
      layout_(system.equation(), traffic_.plan, offsets_, tuning.cached_length),
      outgoing_(halo_.shared().size()) {
  const SweepPlan& plan = layout_.plan();
  const Count used = plan.runs().empty() ? length() : plan.start_of(plan.all_blocks());
  storage_.assign(used + 2 * layout_.margin(), 0);
  // Double precision is the last resort, whose plain sweeps must converge on every system.
  if (std::is_same_v<Real, float> && !banded_) {
    constexpr Count least_share = 100;
    const Count lagged = system.communicator().sum(layout_.lagged_entries());
    if (lagged * least_share > system.active_entries()) repeated_entries_ = lagged;
  }
}

template <class Real>
void Sweeper<Real>::send_stage(int stage, Round& round) {
  const Real* x = work().data();
  const std::span shared = halo_.shared();
  for (const SweepTraffic::Parcel& parcel : traffic_.parcels[stage]) {
    for (Count k = parcel.first; k < parcel.end; ++k) outgoing_[k] = x[shared[k]];
    round.send(std::as_bytes(std::span(outgoing_).subspan(parcel.first, parcel.end - parcel.first)),
               parcel.rank);
  }
  round.dispatch();
}

template <class Real>
template <class Prepare, class Finish>
void Sweeper<Real>::sweep(Direction direction, Prepare prepare, Finish finish) {
  const SweepPlan& plan = layout_.plan();
  const bool forward = direction == Direction::forward;
  const int stages = plan.stages();
  const auto stage_at = [&](int step) { return forward ? step : stages - 1 - step; };
  const bool repeats = forward && repeated_entries_ > 0;
  // Only E reads the last stages.
  const int sent_steps = forward && !repeats ? stages - SweepPlan::lag : stages;

  std::vector<Round> rounds;
  rounds.reserve(stages);
  for (int stage = 0; stage < stages; ++stage) {
    rounds.emplace_back(traffic_.relay, stage, Halo::tag + 1);
  }
  for (std::size_t k = 0; k < plan.runs().size(); ++k) {
    const SweepPlan::GhostRun& run = plan.runs()[k];
    if (forward && run.stage >= sent_steps) continue;
    const auto place = work().subspan(plan.place_of(k, direction), run.end - run.first);
    rounds[run.stage].receive(std::as_writable_bytes(place), traffic_.run_owners[k]);
  }
  const auto await = [&](int step) {
    rounds[stage_at(step)].await();
    layout_.ghosts_arrived(direction, stage_at(step), work().data());
    if (repeats) layout_.lag_differences(step, work().data());
  };

  int awaited = 0;
  for (int step = 0; step < stages; ++step) {
    if (step >= SweepPlan::lag) await(awaited++);
    const int stage = stage_at(step);
    const Index first = plan.first_block(stage);
    const Index end = plan.first_block(stage + 1);
    for (Index k = 0; k < end - first; ++k) {
      const Index block = forward ? first + k : end - 1 - k;
      prepare(block);
      layout_.solve(direction, block, work().data());
      if (!repeats) finish(block);
      if (k % 32 == 0 && step > 0) rounds[stage_at(step - 1)].progress();
    }
    if (step < sent_steps) send_stage(stage, rounds[stage]);
  }
  while (awaited < sent_steps) await(awaited++);
  for (Index block = 0; repeats && block < plan.owned_blocks(); ++block) {
    layout_.add_lagged(block, nullptr, work().data());
    finish(block);
  }
  for (Round& round : rounds) round.finish();
}

template <class Real>
void Sweeper<Real>::transform(std::span<const double> residual, double scale, std::span<Real> out) {
  // The zeros on a diagonal multiply whatever a diverged solve may have left here, and no backward
  // sweep sets the ghosts that E reads.
  if (!offsets_.empty() || repeated_entries_ > 0) std::ranges::fill(storage_, 0);
  const Real* inverse_pivots = layout_.inverse_pivots().data();
  Real* x = work().data();
  sweep(
      Direction::forward,
      [&](Index block) {
        const Index end = std::min<Count>(layout_.first_row(block + 1), residual.size());
        for (Index i = layout_.first_row(block); i < end; ++i) {
          x[i] = static_cast<Real>(scale * residual[i]) * inverse_pivots[i];
        }
      },
      [&](Index block) { std::ranges::copy(part(work(), block), part(out, block).begin()); });
}

// With t = (I - U)⁻¹·y, Â·y = t - (I - L)⁻¹·(t - y + E·t).
template <class Real>
void Sweeper<Real>::apply(std::span<const Real> y, std::span<Real> out) {
  sweep(
      Direction::backward,
      [&](Index block) { std::ranges::copy(part(y, block), part(work(), block).begin()); },
      [](Index /*block*/) {});
  sweep(
      Direction::forward,
      [&](Index block) {
        const std::span x = part(work(), block);
        const std::span t = part(out, block);
        std::ranges::copy(x, t.begin());
        vectors_.add_scaled(x, x, -1, part(y, block));
        layout_.add_lagged(block, t.data(), work().data());
      },
      [&](Index block) {
        vectors_.add_scaled(part(out, block), part(out, block), -1, part(work(), block));
      });
}

template <class Real>
void Sweeper<Real>::add_correction(std::span<const Real> y, double scale, std::span<double> x) {
  const Real* d = work().data();
  sweep(
      Direction::backward,
      [&](Index block) { std::ranges::copy(part(y, block), part(work(), block).begin()); },
      [&](Index block) {
        const Index end = std::min<Count>(layout_.first_row(block + 1), x.size());
        for (Index i = layout_.first_row(block); i < end; ++i) x[i] += scale * d[i];
      });
}

template class Sweeper<float>;
template class Sweeper<double>;

}  // namespace valuerank
