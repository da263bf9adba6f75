#pragma once

// How the solvers tell a checkpoint of their vectors. Each of these lasts as long as its object,
// and does nothing where the checkpoint is null. All but the destructors are collective.

#include <functional>

#include "valuerank/pagerank/checkpoint.hpp"

namespace valuerank {

/// Collective. Changes a vector in place.
using Amend = std::function<void(std::span<double>)>;

/// A vector that checkpoints save.
///
/// One that has the name of another that is kept already is a correction to that: it is neither
/// restored nor settled, but handed to the other's `compose`.
class Kept {
 public:
  /// Overwrites x with what an earlier run knew of it.
  Kept(Checkpoint* checkpoint, const std::string& name, std::span<double> x);
  /// For a vector that has to be computed. `compose` is given the correction, or zeros.
  Kept(Checkpoint* checkpoint, const std::string& name, std::size_t length, Amend compose);
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept();

  /// Whether the first constructor has changed x.
  [[nodiscard]] bool restored() const { return restored_; }
  /// What an earlier run knew of the vector, if anything.
  [[nodiscard]] std::optional<Buffer<double>> recall() const;
  /// Leaves a copy for the checkpoints that come after this object.
  void settle() const;

  /// Whether an earlier run has left a vector of this name. Not collective.
  static bool awaits(const Checkpoint* checkpoint, const std::string& name);

 private:
  friend class Checkpoint;

  void contribute(std::span<double> entries) const;

  Checkpoint* checkpoint_;
  std::string name_;
  Checkpoint::Frame frame_{};
  std::span<const double> x_;
  Amend compose_;
  bool is_correction_ = false, restored_ = false;
};

/// Progress that a method holds outside the x that it has borrowed. `complete` adds it to a copy of
/// x, and must leave the method as it was. Of several for one x, the latest counts. Not collective.
class Unfinished {
 public:
  Unfinished(Checkpoint* checkpoint, std::span<const double> x, Amend complete);
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished();

 private:
  friend class Kept;

  Checkpoint* checkpoint_;
  std::span<const double> x_;
  Amend complete_;
};

/// Says what the solves within it are about.
class Scope {
 public:
  /// Something that is not worth keeping, or not about the model's states.
  explicit Scope(Checkpoint* checkpoint);
  /// The same states, but other vectors, whose names get a prefix.
  Scope(Checkpoint* checkpoint, const std::string& prefix);
  /// Some of the `owned` states outside. `states()` gives the one for each entry within, or -1.
  Scope(Checkpoint* checkpoint, Index owned, const std::function<Buffer<Index>()>& states);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  // For solves that go on out of step with the other ranks, under notes of their own.

  [[nodiscard]] bool keeps() const;
  /// All that an earlier run knew of its states.
  [[nodiscard]] Checkpoint::Vectors copy_earlier() const;
  /// Replaces that by what has been settled in any rank's notes. `bring` takes a vector from there
  /// to these states.
  void take_over(const Checkpoint& notes,
                 const std::function<Buffer<double>(const Buffer<double>&)>& bring) const;

 private:
  Checkpoint* checkpoint_;
  Checkpoint::Frame outer_{};
  Buffer<Index> states_;
};

}  // namespace valuerank
