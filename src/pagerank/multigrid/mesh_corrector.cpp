#include "pagerank/multigrid/mesh_corrector.hpp"

#include <cmath>

#include "pagerank/accelerators.hpp"
#include "pagerank/kept.hpp"
#include "pagerank/multigrid/hierarchy.hpp"
#include "pagerank/spare_memory.hpp"
#include "valuerank/base/random.hpp"
#include "valuerank/kernels/vectors.hpp"

namespace valuerank {
namespace {

class MeshCorrector : public Corrector {
 public:
  MeshCorrector(const System& system, SharedLevels levels)
      : system_(system),
        levels_(std::move(levels)),
        shadow_(std::min<Count>(padded(system.owned()), dot_period)) {
    KeyedRandom random(0, 0, system.communicator().rank());
    for (double& entry : shadow_) entry = random.uniform() - 0.5;
  }

  // A cycle's residual often grows while its error shrinks, so BiCGStab's second step, which would
  // make the residual least, is taken at full length instead.
  void improve(Iterate& iterate, double target) override {
    if (!levels_ && !failed_) levels_ = make_levels(system_, iterate.meter());
    failed_ |= !levels_;
    if (failed_ || !affords_cycle(iterate)) return;
    Iterate::Loan loan = iterate.borrow();
    const FlushTinyToZero flush;
    const double size = loan.certificate.norm;
    const std::size_t owned = loan.x.size();
    Buffer<double>& r = loan.residual;
    for (std::size_t i = 0; i < owned; ++i)
      r[i] = system_.equation().is_active(i) ? r[i] / size : 0;
    y_.assign(owned, 0);
    r.resize(padded(system_.owned()), 0);
    p_ = r;

    const double wanted = std::max(target / size, attainable);
    double norm = 1;
    double best = 1;
    int idle = 0;
    const Amend finish = [&](std::span<double> x) {
      for (std::size_t i = 0; norm < 1 && i < owned; ++i) x[i] += size * y_[i];
    };
    const Unfinished unfinished(iterate.meter().checkpoint(), loan.x, finish);
    const auto step = [&](double length, const Buffer<double>& image) {
      for (std::size_t i = 0; i < owned; ++i) y_[i] += length * x_[i];
      const Norms norms = vectors_.add_scaled(r, r, -length, image);
      norm = norm_over(system_.communicator(), loan.certificate, norms);
      iterate.report(norm * size);
      idle = norm < best / 2 ? 0 : idle + 1;
      if (idle == 0) best = norm;
      return std::isfinite(norm) && norm > wanted && idle < patience && affords_cycle(iterate);
    };
    for (double rho = along_shadow(r);;) {
      precondition(iterate, p_, image_of_p_);
      const double alpha = rho / along_shadow(image_of_p_);
      if (!std::isnormal(alpha) || !step(alpha, image_of_p_)) break;
      precondition(iterate, r, image_of_r_);
      if (!step(1, image_of_r_)) break;
      const double next_rho = along_shadow(r);
      const double beta = next_rho / std::exchange(rho, next_rho) * alpha;
      vectors_.add_two_scaled(p_, r, beta, p_, -beta, image_of_p_);
    }
    failed_ = !(norm < 1) && affords_cycle(iterate);
    finish(loan.x);
  }

  [[nodiscard]] bool gave_up() const override { return failed_; }

 private:
  static constexpr double attainable = 1e-12;
  static constexpr int patience = 20;  // Cycles without the residual halving.

  [[nodiscard]] Count cycle_entries() const {
    return 2 * levels_->entries() + system_.active_entries();
  }
  [[nodiscard]] bool affords_cycle(const Iterate& iterate) const {
    return iterate.meter().allows(cycle_entries() + iterate.system().active_entries());
  }

  [[nodiscard]] double along_shadow(const Buffer<double>& x) const {
    return system_.communicator().sum(vectors_.dot(x, shadow_));
  }

  // Sets x_ to a cycle's answer to b, and `image` to its product with the unrounded operator.
  void precondition(Iterate& iterate, const Buffer<double>& b, Buffer<double>& image) {
    const bool of_values = iterate.system().of_values();
    levels_->cycle(of_values ? Unknowns::values : Unknowns::mass, b, x_);
    x_.resize(system_.owned() + system_.ghosts().size());
    of_values ? multiply(image) : multiply_transposed(image);
    image.resize(system_.owned());
    image.resize(padded(system_.owned()), 0);
    iterate.meter().add(cycle_entries());
  }

  void multiply(Buffer<double>& image) {
    const Equation equation = system_.equation();
    const auto [local, remote] = equation.matrix;
    const Index owned = system_.owned();
    const double c = equation.factor;
    system_.halo().update<double>(x_, std::span(x_).subspan(owned));
    image.resize(owned);
    const double* x = x_.data();
    for (Index i = 0, k = 0, l = 0; i < owned; ++i) {
      double sum = equation.exit(i) * x[i];
      for (; k < local.offsets[i + 1]; ++k) sum += local.values[k] * (x[i] - x[local.columns[k]]);
      for (; l < remote.offsets[i + 1]; ++l)
        sum += remote.values[l] * (x[i] - x[owned + remote.columns[l]]);
      image[i] = equation.is_active(i) ? (1 - c) * x[i] + c * sum : 0;
    }
  }

  void multiply_transposed(Buffer<double>& image) {
    const Equation equation = system_.equation();
    const auto [local, remote] = equation.matrix;
    const Index owned = system_.owned();
    const double c = equation.factor;
    image.assign(x_.size(), 0);
    for (Index i = 0, k = 0, l = 0; i < owned; ++i) {
      const double amount = c * x_[i];
      double sum = equation.exit(i);
      for (; k < local.offsets[i + 1]; ++k) {
        image[local.columns[k]] -= local.values[k] * amount;
        sum += local.values[k];
      }
      for (; l < remote.offsets[i + 1]; ++l) {
        image[owned + remote.columns[l]] -= remote.values[l] * amount;
        sum += remote.values[l];
      }
      image[i] += (1 - c) * x_[i] + sum * amount;
    }
    system_.halo().reduce<double>(std::span(image).subspan(owned), image,
                                  [](double& sum, double more) { sum += more; });
    for (Index i = 0; i < owned; ++i) image[i] = equation.is_active(i) ? image[i] : 0;
  }

  const System& system_;
  SharedLevels levels_;
  Buffer<double> shadow_, x_, y_, p_, image_of_p_, image_of_r_;
  VectorKernels<double> vectors_ = VectorKernels<double>::best();
  bool failed_ = false;
};

}  // namespace

SharedLevels make_levels(const System& system, WorkMeter& meter) {
  constexpr Count passes = 10;
  const double needed =
      multigrid_bytes(static_cast<double>(system.equation().matrix.entries()), system.owned());
  if (!meter.allows(4 * passes * system.active_entries()) ||
      !can_spare(system.communicator(), static_cast<Count>(needed), "multigrid"))
    return {};
  meter.add(passes * system.active_entries());
  auto levels = std::make_shared<multigrid::Hierarchy>(system);
  return levels->complete() ? levels : nullptr;
}

std::unique_ptr<Corrector> make_mesh_corrector(const System& of_levels, SharedLevels levels) {
  return std::make_unique<MeshCorrector>(of_levels, std::move(levels));
}

}  // namespace valuerank
