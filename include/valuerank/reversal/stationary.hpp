#pragma once

#include <optional>

#include "valuerank/classes/classes.hpp"
#include "valuerank/model/chain.hpp"
#include "valuerank/pagerank/options.hpp"

namespace valuerank {

struct Stationary {
  /// μ in each recurrent class and ν in each transient one, summing to 1 within the class. The
  /// outcome's bound is on the l1 error in any one class.
  Solution solution;
  Buffer<Index> class_of;
  /// λ of the classes whose first state this rank owns, so that the ranks' parts list all classes
  /// in order. It is 1 where a class is recurrent.
  Buffer<double> lambdas;
};

/// Collective. `initial` is an earlier answer to start from.
Stationary stationary(Chain chain, const SolverOptions& options,
                      std::optional<Buffer<double>> initial = {});

/// Collective. Where the whole chain is reversible and no entry is negligible, a multiple of μ in
/// each class. It costs one traversal.
std::optional<Buffer<double>> reversible_weights(const Chain& chain);

/// Collective. The entries of `per_state` at the first state of each class, as in `lambdas`.
Buffer<double> per_class(const Communicator& communicator, std::span<const Index> class_of,
                         std::span<const double> per_state);

}  // namespace valuerank
