#pragma once

#include <chrono>

#include "cli/placement.hpp"
#include "valuerank/pagerank/checkpoint.hpp"

namespace valuerank {

/// From now on SIGUSR1 asks for a checkpoint, and does not end the process.
void catch_stop_signal();

/// Thrown on every rank, once a solve has been saved in order to stop.
struct StoppedAtCheckpoint : std::exception {};

/// Collective. Finds what it can before the model is loaded: that `--checkpoint` cannot be written,
/// is damaged, or is for another command or criterion.
void check_checkpoint(const Communicator& communicator, const Arguments& arguments);

/// The file of `--checkpoint`. It has the states in their original order.
class CheckpointFile : public Checkpoint {
 public:
  /// Collective. Resumes from the file where it exists, and refuses that of another problem.
  static std::unique_ptr<CheckpointFile> open(const Arguments& arguments, Summary& summary,
                                              const Renumbering& states);

  [[nodiscard]] bool resumed() const { return resumed_; }

  Call call() override;
  /// A save that fails is only warned of, unless the run is to stop.
  void answer(Call call) override;
  /// Collective. Saves, and returns what has kept it from that, if anything.
  std::optional<SharedError> try_to_save();

 private:
  using Clock = std::chrono::steady_clock;

  CheckpointFile(const Arguments& arguments, const Renumbering& states, Attributes problem,
                 std::optional<Vectors> earlier);

  const Arguments& arguments_;
  const Renumbering& states_;
  Attributes problem_;
  bool resumed_, warned_ = false;
  Clock::time_point last_save_ = Clock::now();
  double seconds_between_;
};

}  // namespace valuerank
