#include "pagerank/swept_system.hpp"

#include <algorithm>

#include "valuerank/kernels/marks.hpp"

namespace valuerank {

namespace {

// An absorbing state is solved by its first green light, so it has no part in the slow mode.
Buffer<std::uint8_t> moving_states(const Equation& equation) {
  const RowsView& local = equation.matrix.local;
  Buffer<std::uint8_t> moves(equation.rows());
  for (Index i = 0; i < equation.rows(); ++i) {
    const bool loops = local.length(i) == 1 && local.columns[local.offsets[i]] == i;
    moves[i] = static_cast<std::uint8_t>(equation.matrix.length(i) > (loops ? 1 : 0) &&
                                         equation.is_active(i));
  }
  return moves;
}

void add_exits(const RowsView& rows, std::span<const std::uint8_t> inside,
               std::span<double> exits) {
  const Marks outside(inside, std::uint8_t{0});
  for_each_entry_into(rows, outside, [&](Index row, Index k) { exits[row] += rows.values[k]; });
}

}  // namespace

// Mass gathers at hubs, which would otherwise be all that counts. For a walk on an undirected graph
// these weights make the system symmetric.
template <class Real>
Buffer<Real> SweptSystem<Real>::metric() const {
  if (system_.of_values() || banded()) return {};
  Vector weights(length(), 0);
  const SplitRows matrix = system_.equation().matrix;
  for (Index i = 0; i < system_.owned(); ++i)
    weights[i] = 1 / static_cast<Real>(matrix.length(i) + 1);
  return weights;
}

template <class Real>
void SweptSystem<Real>::try_shift(const Iterate& iterate) {
  // Meshes and near-cycles have many slow modes, and removing one gains nothing.
  const bool mixes = !sweeper_.banded() && system_.active_entries() >= 4 * system_.active_states();
  Vector weights = sweeper_.take_earlier_entries();
  if (!system_.of_values() || !mixes || !iterate.affords(5)) return;

  // The image of z is its height times the chance of stopping or of leaving z's states, and 0
  // outside them.
  in_z_ = moving_states(system_.equation());
  const std::span exits = system_.equation().exits;
  Buffer<double> image(exits.begin(), exits.end());
  image.resize(system_.owned(), 0);
  if (communicator().any(std::ranges::count(in_z_, 0) > 0)) {
    const SplitRows& matrix = system_.equation().matrix;
    add_exits(matrix.local, in_z_, image);
    add_exits(matrix.remote, system_.halo().template ghost_values<std::uint8_t>(in_z_), image);
    iterate.count_pass();
  }
  const double c = system_.factor();
  double greatest = 0;
  for (Index i = 0; i < system_.owned(); ++i) {
    image[i] = in_z_[i] * ((1 - c) + c * image[i]);
    greatest = std::max(greatest, image[i]);
  }
  height_ = 1 / std::max(communicator().max(greatest), 1e-300);
  image_.resize(length());
  sweeper_.transform(image, height_, image_);
  iterate.meter().add(cost() - system_.active_entries() / 2);
  release(image);

  // The ideal weight of state j is the stationary flow into it from earlier states. For a walk on
  // an undirected graph that is the number of its earlier neighbours, and elsewhere it is a guess.
  weights_ = std::move(weights);
  weighted_image_ = communicator().sum(vectors_.dot(weights_, image_));
  if (!shifts()) drop_shift();
}

template <class Real>
void SweptSystem<Real>::drop_shift() {
  weighted_image_ = 0;
  release(in_z_);
  release(image_);
  release(weights_);
}

template <class Real>
double SweptSystem<Real>::take_out_mean(Vector& r) {
  if (!shifts()) return 0;
  const double multiple = communicator().sum(vectors_.dot(weights_, r)) / weighted_image_;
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
  const double constant = scale * shift * height_;
  for (Index i = 0; i < system_.owned(); ++i) x[i] += in_z_[i] * constant;
}

template class SweptSystem<float>;
template class SweptSystem<double>;

}  // namespace valuerank
