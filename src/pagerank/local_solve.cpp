#include "pagerank/local_solve.hpp"

#include <algorithm>
#include <cmath>

#include "pagerank/kept.hpp"
#include "pagerank/neighbourhood.hpp"
#include "pagerank/refine.hpp"

namespace valuerank {
namespace {

// Solves in a core around b's states, with 0 beyond it. Every state outside the core and its rim
// then has a residual of exactly 0, so the part's certificate is the whole chain's. Where it fails,
// the pace at which the residual has faded towards the rim says how much further to go.
class LocalSolver {
 public:
  LocalSolver(const Graph& chain, Unknowns unknowns, double factor, std::span<const double> b,
              std::span<double> x, const SolverOptions& options)
      : communicator_(chain.communicator()),
        unknowns_(unknowns),
        factor_(factor),
        b_(b),
        x_(x),
        options_(options),
        goal_{options.tolerance, options.residual_tolerance},
        entries_(std::max<Count>(chain.entries(), 1)),
        most_states_(chain.states() / 6),
        most_layers_(static_cast<int>(2 * std::sqrt(chain.states()))),
        meter_(entries_, options),
        neighbourhood_(chain, unknowns) {}

  Outcome run(Buffer<Index> seeds) {
    constexpr Count probe_states = 200;  // For each seed.
    constexpr int most_rounds = 8;
    seeds_ = std::move(seeds);
    Count enough = probe_states * communicator_.sum<Count>(std::ssize(seeds_));
    for (int round = 0; round < most_rounds && meter_.allows(3 * entries_); ++round) {
      radius_ += 1 + neighbourhood_.grow(seeds_, layers_, std::exchange(enough, most_states_));
      if (neighbourhood_.core_size() >= most_states_) break;
      if (unknowns_ == Unknowns::values) meter_.add(entries_);
      if (neighbourhood_.find_rim() > most_states_ || !solve_part()) break;
    }
    if (!outcome_.converged) {
      for (const Index state : written_) x_[state] = 0;
    }
    outcome_.work = meter_.passes();
    return outcome_;
  }

 private:
  // Returns whether to go on with a larger part.
  bool solve_part() {
    const Neighbourhood::Part part = neighbourhood_.part();
    Buffer<double> b;
    Buffer<double> x;
    for (const Index state : part.states) {
      b.push_back(b_[state]);
      x.push_back(x_[state]);
    }
    const Graph& matrix = part.matrix;
    const System system({matrix.rows(), factor_, unknowns_, {}, part.exits}, matrix.partition(),
                        matrix.ghosts(), matrix.halo());
    const System core = system.restricted_to(part.in_core);
    Goal half = goal_;
    half.tolerance /= 2;
    if (half.residual_tolerance) *half.residual_tolerance /= 2;
    Iterate inside(core, b, x, half, meter_);
    if (!refine(inside, options_).converged) return false;
    for (std::size_t i = 0; i < x.size(); ++i) x_[part.states[i]] = x[i];
    written_ = part.states;

    Iterate whole(system, b, x, goal_, meter_);
    const Iterate::Loan loan = whole.borrow();
    const Certificate& certificate = loan.certificate;
    outcome_ = {certificate.met, certificate.error_bound, certificate.residual};
    if (certificate.met) return false;

    const double wanted = certificate.wanted_norm / 4;
    const double allowed =
        certificate.norm_of(wanted, wanted / (system.active_states() - core.active_states()));
    seeds_.clear();
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (part.in_core[i] == 0 && std::abs(loan.residual[i]) > allowed) {
        seeds_.push_back(part.states[i]);
      }
    }
    const ResidualSummary first = system.residual_of_zero(b, b);
    const double faded =
        certificate.norm_of(first.largest(), first.absolute_sum) / certificate.norm;
    const auto reached = communicator_.sum<Count>(std::ssize(x) - std::ranges::count(x, 0.0));
    return communicator_.any(!seeds_.empty()) &&
           plan_growth(faded, certificate.norm / wanted, 4 * reached >= core.active_states());
  }

  // Successors stand in for predecessors only where steps can be retraced. Elsewhere the core grows
  // by one rim at a time, which pays only while that is small.
  bool plan_growth(double faded, double to_fade, bool retraceable) {
    constexpr Count most_seeds = 500;
    if (unknowns_ == Unknowns::values && !retraceable) {
      layers_ = 0;
      return communicator_.sum<Count>(std::ssize(seeds_)) <= most_seeds;
    }
    // Near b it fades also by spreading out, so the first pace flatters and the next is believed.
    const double pace = std::log(faded / faded_) / (radius_ - std::exchange(last_radius_, radius_));
    faded_ = faded;
    const double layers = pace > 0 ? 1.1 * std::log(to_fade) / pace + 1 : 8.0 * radius_;
    layers_ = static_cast<int>(std::min(layers, 8.0 * radius_));
    return radius_ + layers <= most_layers_;
  }

  const Communicator& communicator_;
  Unknowns unknowns_;
  double factor_;
  std::span<const double> b_;
  std::span<double> x_;
  const SolverOptions& options_;
  Goal goal_;
  Count entries_;
  Count most_states_;
  // Each layer waits for all ranks. A chain deeper than a mesh is thin, and quickly solved whole.
  int most_layers_;
  WorkMeter meter_;
  Neighbourhood neighbourhood_;
  Buffer<Index> seeds_, written_;
  int layers_ = most_layers_, radius_ = 0, last_radius_ = 0;
  double faded_ = 1;
  Outcome outcome_;
};

}  // namespace

Outcome solve_locally(const Graph& chain, Unknowns unknowns, double factor,
                      std::span<const double> b, std::span<double> x,
                      const SolverOptions& options) {
  // Smaller chains are solved whole in the time that a few attempts take.
  constexpr Index states_per_seed = 4000;
  if (options.method != Method::automatic || options.trace != nullptr) return {};
  // An earlier run has already found that the answer is not local.
  if (Kept::awaits(options.checkpoint, "value")) return {};
  const Count most_seeds = chain.states() / states_per_seed;
  Buffer<Index> seeds;
  for (Index i = 0; i < std::ssize(b) && std::ssize(seeds) <= most_seeds; ++i) {
    if (b[i] != 0) seeds.push_back(i);
  }
  const Communicator& communicator = chain.communicator();
  const auto count = communicator.sum<Count>(std::ssize(seeds));
  if (count == 0 || count > most_seeds) return {};
  return LocalSolver(chain, unknowns, factor, b, x, options).run(std::move(seeds));
}

}  // namespace valuerank
