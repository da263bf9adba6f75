#pragma once

#include "pagerank/blocks/moves.hpp"
#include "pagerank/system.hpp"

namespace valuerank {

/// A communicating class as a chain of its own, on one rank or on all.
///
/// It is held as its jump chain: a state waits 1/rate steps on average, then moves within the class
/// or exits. So a self-loop of 1 - 1e-13 or an exit of 1e-130 leaves all weights of ordinary size.
/// The value equation of the class is x = b + moves·x, where b is the reward per jump.
struct Block {
  /// Collective. Takes the chances per step, and makes them chances per jump.
  Block(Moves steps, Buffer<double> exit_chances, Buffer<double> stay_chances);

  [[nodiscard]] const Communicator& communicator() const { return moves.communicator(); }
  [[nodiscard]] Index states() const { return moves.states(); }
  [[nodiscard]] Index owned() const { return moves.owned(); }

  /// Collective. The operator I - moves, which must not outlive the block.
  [[nodiscard]] System system(std::span<const std::uint8_t> active = {}) const {
    return {{moves.rows(), 1, Unknowns::values, active, exits},
            moves.partition,
            moves.ghosts,
            moves.halo};
  }

  /// Lets the chain exit at each step with the further chance 1 - discount.
  void discount_by(double discount);

  Moves moves;
  Buffer<double> exits;  ///< With a state's moves this sums to 1, unless its rate is 0.
  Buffer<double> rates;
  Buffer<double> stays;  ///< 1 - rate, with digits of its own where it is small.
};

}  // namespace valuerank
