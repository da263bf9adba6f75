#pragma once

#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"

namespace valuerank {

enum class Method {
  automatic,
  rlgl,
  push,
  reversal,
  gauss_seidel,
  prioritized,
  power,
  monte_carlo,
  petsc
};

/// Which states RLGL gives a green light.
enum class Schedule { max_cash, gsd, gsd_degree, theta, round_robin };

inline constexpr std::array<std::pair<std::string_view, Method>, 9> method_names{{
    {"auto", Method::automatic},
    {"rlgl", Method::rlgl},
    {"push", Method::push},
    {"reversal", Method::reversal},
    {"gauss-seidel", Method::gauss_seidel},
    {"prioritized", Method::prioritized},
    {"power", Method::power},
    {"monte-carlo", Method::monte_carlo},
    {"petsc", Method::petsc},
}};

inline constexpr std::array<std::pair<std::string_view, Schedule>, 5> schedule_names{{
    {"maxc", Schedule::max_cash},
    {"gsd", Schedule::gsd},
    {"gsd-deg", Schedule::gsd_degree},
    {"theta", Schedule::theta},
    {"round-robin", Schedule::round_robin},
}};

struct Progress {
  double work;   ///< Passes over the transitions so far.
  double error;  ///< An estimate of the error bound in the part being solved.
};

/// Sizes at which the solvers change their ways. None affects what is proved of the answer.
struct Tuning {
  /// The states of a block, as a power of 2 from 4 to 16. With 0 it follows from the matrix.
  int block_bits = 0;
  /// A sweep has a stage for every so many entries per rank, up to `most_stages`.
  Count stage_entries = Count{1} << 15;
  int most_stages = 16;
  /// The longest vector that scattered reads still find in the cache.
  Count cached_length = Count{3} << 19;
  /// The passes that `auto` spends on the whole model before it looks for classes.
  double passes_before_classes = 150;
  /// Classes of up to this many states are solved by elimination.
  Index eliminated_states = 64;
  /// About how many entries of small classes a rank takes on at a time.
  Count batch_entries = Count{1} << 16;
  /// What remains of a sparse elimination is finished as a dense one below this many states.
  Index dense_states = 256;
  /// Scales the work that `auto` is ready to spend on a sparse elimination.
  double elimination_effort = 1;
};

class Checkpoint;
class Trace;

struct SolverOptions {
  Method method = Method::automatic;
  Schedule schedule = Schedule::round_robin;
  /// Of values, relative to the largest. Of a distribution, in the l1 norm.
  double tolerance = 1e-8;
  /// Where given, the l1 norm of the residual to stop at, in place of `tolerance`.
  std::optional<double> residual_tolerance;
  /// In passes over the transitions.
  double max_work = std::numeric_limits<double>::infinity();
  /// Called often, on every rank. It must not communicate.
  std::function<void(const Progress&)> progress;
  /// Where given, the solvers record their course in it.
  Trace* trace = nullptr;
  /// Where given, the solvers start from what it holds, and let it save what they have reached.
  Checkpoint* checkpoint = nullptr;
  /// Where given, the stationary distribution of the owned states, up to a factor in each class.
  /// RLGL then has no need of a rough one.
  std::optional<std::span<const double>> stationary;
  Tuning tuning;
};

/// Why a solver stopped short of its goal.
enum class Obstacle { rounding, work_limit, no_progress };

enum class BoundKind { proved, estimated, statistical };

inline constexpr std::array<std::pair<std::string_view, BoundKind>, 3> bound_kind_names{{
    {"proved", BoundKind::proved},
    {"estimated", BoundKind::estimated},
    {"statistical", BoundKind::statistical},
}};

/// What is known of an answer. It is the same on every rank.
struct Outcome {
  bool converged = false;
  double error_bound = 0;  ///< Absolute. It holds whether or not the solver converged.
  double residual = 0;     ///< In the l1 norm.
  double work = 0;
  Obstacle obstacle = Obstacle::rounding;  ///< Means nothing where it converged.
  BoundKind bound_kind = BoundKind::proved;
};

struct Solution {
  Buffer<double> values;  ///< Of the states that this rank owns.
  Outcome outcome;
};

}  // namespace valuerank
