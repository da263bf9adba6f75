#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "pagerank/iterate.hpp"

namespace valuerank {

/// Whether the system is that of a stationary distribution, which is singular.
inline bool conserves_mass(const System& system) {
  return !system.of_values() && system.leak() == 0;
}

/// Collective. Whether x is not itself a stationary distribution, but is to be added to one.
inline bool is_correction(const System& system, std::span<const double> b) {
  return conserves_mass(system) &&
         system.communicator().any(std::ranges::any_of(b, [](double entry) { return entry != 0; }));
}

/// The share of its residual that an update takes. Where no mass is ever lost, whole steps could
/// carry it round a periodic chain for ever.
inline double relaxation(const System& system) { return conserves_mass(system) ? 0.9 : 1; }

/// Ends an iteration whose residual has stopped shrinking.
class Patience {
 public:
  explicit Patience(const Iterate& iterate) : meter_(iterate.meter()) {
    // Plain iteration is bound to gain within so many passes. Without a discount that bound may be
    // astronomical, or missing.
    constexpr double most_undiscounted_passes = 5000;
    const System& system = iterate.system();
    double passes = (3 + std::log(static_cast<double>(system.active_states()))) / system.leak();
    if (system.factor() == 1) passes = std::min(passes, most_undiscounted_passes);
    stretch_ = passes * static_cast<double>(system.active_entries() + system.active_states());
  }

  /// Takes note of the residual's latest norm.
  bool lasts(double norm) {
    if (!std::isfinite(norm)) return false;
    if (norm < 0.9 * best_) {
      best_ = norm;
      last_gain_ = meter_.entries();
    }
    return static_cast<double>(meter_.entries() - last_gain_) <= stretch_;
  }

 private:
  const WorkMeter& meter_;
  double stretch_;
  double best_ = std::numeric_limits<double>::infinity();
  Count last_gain_ = 0;
};

}  // namespace valuerank
