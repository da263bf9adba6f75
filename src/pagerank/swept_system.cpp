#include "pagerank/swept_system.hpp"

namespace valuerank {

// An absorbing state is solved by its first green light, so it has no part in the slow mode.
template <class Real>
bool SweptSystem<Real>::in_z(Index state) const {
  const Equation& equation = system_.equation();
  const Index length = equation.matrix.length(state);
  const RowsView& local = equation.matrix.local;
  const bool absorbing = length == 0 || (length == 1 && local.length(state) == 1 &&
                                         local.columns[local.offsets[state]] == state);
  return !absorbing && equation.is_active(state);
}

template <class Real>
void SweptSystem<Real>::try_shift(const Iterate& iterate) {
  // Meshes and near-cycles have many slow modes, and removing one gains nothing.
  const bool mixes = !sweeper_.banded() && system_.active_entries() >= 2 * system_.active_states();
  if (!system_.of_values() || !mixes || !iterate.affords(4)) return;
  if (getenv("VR_NOSHIFT")) return;

  bool constant = true;
  for (Index i = 0; constant && i < system_.owned(); ++i) constant = in_z(i);
  Buffer<double> image(system_.owned(), 1);
  if (communicator().any(!constant)) {
    Buffer<double> minus_z(system_.owned());
    for (Index i = 0; i < system_.owned(); ++i)
      minus_z[i] = in_z(i) ? -1 / (1 - system_.factor()) : 0;
    system_.residual({}, minus_z, image);
    iterate.count_pass();
  }
  image_.resize(length());
  sweeper_.transform(image, 1, image_);
  iterate.meter().add(system_.active_entries() / 2);
  release(image);

  // The ideal weight of state j is the stationary flow into it from earlier states. For a walk on
  // an undirected graph that is the number of its earlier neighbours, and elsewhere it is a guess.
  weights_ = sweeper_.layout().earlier_entries();
  if (getenv("VR_GALERKIN")) weights_ = image_;
  weighted_image_ = communicator().sum(vectors_.dots(weights_, image_, image_)[0]);
  if (!shifts()) drop_shift();
}

template <class Real>
void SweptSystem<Real>::drop_shift() {
  weighted_image_ = 0;
  release(image_);
  release(weights_);
}

template <class Real>
double SweptSystem<Real>::take_out_mean(Vector& r) {
  if (!shifts()) return 0;
  const double multiple = communicator().sum(vectors_.dots(weights_, r, r)[0]) / weighted_image_;
  vectors_.add_scaled(r, r, -multiple, image_);
  return multiple;
}

template <class Real>
double SweptSystem<Real>::start(std::span<const double> residual, double scale, Vector& r) {
  r.resize(length());
  sweeper_.transform(residual, scale, r);
  return take_out_mean(r);
}

template <class Real>
double SweptSystem<Real>::apply(const Vector& y, Vector& out) {
  sweeper_.apply(y, out);
  return take_out_mean(out);
}

template <class Real>
void SweptSystem<Real>::finish(const Vector& y, double shift, double scale, std::span<double> x) {
  sweeper_.add_correction(y, scale, x);
  if (shift == 0) return;
  const double constant = scale * shift / (1 - system_.factor());
  for (Index i = 0; i < system_.owned(); ++i) x[i] += in_z(i) ? constant : 0;
}

template class SweptSystem<float>;
template class SweptSystem<double>;

}  // namespace valuerank
