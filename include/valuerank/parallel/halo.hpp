#pragma once

#include <span>
#include <vector>

#include "valuerank/parallel/partition.hpp"
#include "valuerank/parallel/transfers.hpp"

namespace valuerank {

/// The plan for copying values from their owners to the ranks that refer to them as ghosts. It
/// costs one index per ghost, a tenth of a PetscSF, and can be carried out a range at a time.
class Halo {
 public:
  /// Of its messages. Higher tags are free for others.
  static constexpr int tag = 1;

  /// What passes between this rank and one other. Both ranges are in ascending order of state.
  struct Link {
    int rank;
    Index first_ghost, end_ghost;    ///< Its states among this rank's ghosts.
    Count first_shared, end_shared;  ///< This rank's states that it needs, as places in `shared`.
  };

  /// Collective. `ghosts` are ascending states of other ranks.
  Halo(const Partition& partition, std::span<const Index> ghosts);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] Index ghost_count() const { return ghost_count_; }
  [[nodiscard]] std::span<const Link> links() const { return links_; }
  /// Owned states, counted from the rank's first, once for each rank that needs them.
  [[nodiscard]] std::span<const Index> shared() const { return shared_; }

  /// Collective. Copies the owners' values to the ghosts.
  template <class T>
  void update(std::span<const T> owned, std::span<T> ghosts) const {
    Buffer<T> packed(shared_.size());
    for (std::size_t k = 0; k < shared_.size(); ++k) packed[k] = owned[shared_[k]];
    Transfers transfers(communicator_, tag);
    for (const Link& link : links_) {
      transfers.receive(std::as_writable_bytes(ghost_part(ghosts, link)), link.rank);
      transfers.send(std::as_bytes(shared_part(std::span(packed), link)), link.rank);
    }
    transfers.wait();
  }

  /// Collective. The owners' values at the ghosts.
  template <class T>
  [[nodiscard]] Buffer<T> ghost_values(std::span<const T> owned) const {
    Buffer<T> ghosts(ghost_count_);
    update<T>(owned, ghosts);
    return ghosts;
  }

  /// Collective. The other way: calls `combine(owned[state], value)` for each ghost copy's value.
  template <class T, class Combine>
  void reduce(std::span<const T> ghosts, std::span<T> owned, Combine combine) const {
    Buffer<T> packed(shared_.size());
    Transfers transfers(communicator_, tag);
    for (const Link& link : links_) {
      transfers.receive(std::as_writable_bytes(shared_part(std::span(packed), link)), link.rank);
      transfers.send(std::as_bytes(ghost_part(ghosts, link)), link.rank);
    }
    transfers.wait();
    for (std::size_t k = 0; k < shared_.size(); ++k) combine(owned[shared_[k]], packed[k]);
  }

 private:
  template <class T>
  static std::span<T> ghost_part(std::span<T> values, const Link& link) {
    return values.subspan(link.first_ghost, link.end_ghost - link.first_ghost);
  }
  template <class T>
  static std::span<T> shared_part(std::span<T> values, const Link& link) {
    return values.subspan(link.first_shared, link.end_shared - link.first_shared);
  }

  Communicator communicator_;
  Index ghost_count_;
  std::vector<Link> links_;
  Buffer<Index> shared_;
};

}  // namespace valuerank
