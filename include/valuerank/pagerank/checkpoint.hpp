#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank {

class Kept;
class Unfinished;

/// The vectors that a solve has worked on, each with a name and an entry for each owned state. An
/// entry of 0 says that nothing is known.
///
/// They serve a later solve only as starting points, so nothing that it proves rests on them. Nor
/// does saving them change the course of this solve. A derived class says when and where they go.
class Checkpoint {
 public:
  using Vectors = std::map<std::string, Buffer<double>>;

  /// `earlier` must have the same names on every rank.
  Checkpoint(const Communicator& communicator, Index owned, Vectors earlier = {});
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  virtual ~Checkpoint() = default;

  enum class Call { none, save, save_and_stop };
  /// Collective. The solvers ask a few times in each pass, and must get one answer on all ranks.
  virtual Call call() { return Call::none; }
  /// Collective. It stops the solve by throwing on every rank.
  virtual void answer(Call /*call*/) {}

  /// The same on every rank.
  [[nodiscard]] std::set<std::string> names() const;
  /// Collective. A vector as it stands now.
  [[nodiscard]] Buffer<double> collect(const std::string& name) const;

 private:
  friend class Kept;
  friend class Scope;
  friend class Unfinished;
  friend void attend_to(Checkpoint& checkpoint, double passes);

  /// How the vectors of the solve in hand relate to the model's states.
  struct Frame {
    /// Of its vectors. It is negative where they are not to be kept.
    Index length;
    /// The owned state of each entry, or -1. Without it, each state has its own entry.
    std::optional<std::span<const Index>> states = {};
    std::string prefix = {};

    [[nodiscard]] Index state_of(Index entry) const { return states ? (*states)[entry] : entry; }
  };
  /// What no solver has taken yet of an earlier vector.
  struct Earlier {
    Buffer<double> entries;
    Count left;
  };

  [[nodiscard]] bool fits(std::size_t length) const;
  bool take_earlier(const std::string& name, const Frame& frame, std::span<double> x);
  void settle(const std::string& name, const Frame& frame, std::span<const double> x);

  Communicator communicator_;
  Index owned_;
  Frame frame_;
  std::map<std::string, Earlier> earlier_;
  Vectors settled_;
  // Each from the outermost solve to the innermost.
  std::vector<const Kept*> kept_;
  std::vector<const Unfinished*> unfinished_;
  double passes_unasked_ = 0;
};

}  // namespace valuerank
