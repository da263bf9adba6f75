#pragma once

#include <span>
#include <string>
#include <string_view>

#include "valuerank/parallel/checksum.hpp"

namespace valuerank {

struct Model;
struct StickyWalk;

/// Tells inputs apart by their content. It depends on the parts that are added and on their order,
/// but not on the number of ranks. Adding is collective.
class Fingerprint {
 public:
  explicit Fingerprint(const Communicator& communicator) : communicator_(communicator) {}

  /// Its transitions, its actions and the expected rewards of its rows. It leaves out what a format
  /// may change: the names of states, actions and rewards, and the labels.
  void add(const Model& model);
  void add(const StickyWalk& walk);
  /// A distributed array, whose parts follow each other in rank order.
  template <class T>
  void add_array(std::span<const T> part) {
    Checksum checksum = checksum_for(std::ssize(part));
    checksum.add_all(part);
    add_total(checksum);
  }
  /// A text that every rank has.
  void add_text(std::string_view text) { parts_.add(text); }

  /// 16 hexadecimal digits, the same on every rank. Not collective.
  [[nodiscard]] std::string text() const;

 private:
  /// For an array of which this rank has `count` elements.
  [[nodiscard]] Checksum checksum_for(Count count) const;
  void add_total(const Checksum& checksum) { parts_.add(checksum.total(communicator_)); }
  template <class Element>
  void add_each(Index count, Element element);

  Communicator communicator_;
  Checksum parts_;
};

}  // namespace valuerank
