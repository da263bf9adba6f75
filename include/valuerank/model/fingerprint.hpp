#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "valuerank/parallel/checksum.hpp"

namespace valuerank {

struct Model;
struct StickyWalk;

/// The inputs that also have a fingerprint of their own, so that a difference can be named.
enum class Input { transitions, rewards, policy, set, restart };

inline constexpr std::array<std::pair<std::string_view, Input>, 5> input_names{{
    {"transitions", Input::transitions},
    {"rewards", Input::rewards},
    {"policy", Input::policy},
    {"target set", Input::set},
    {"restart", Input::restart},
}};

/// Tells inputs apart by their content. It depends on the parts that are added and on their order,
/// but not on the number of ranks. Adding is collective.
class Fingerprint {
 public:
  explicit Fingerprint(const Communicator& communicator) : communicator_(communicator) {}

  /// Its transitions, its actions and the expected rewards of its rows. It leaves out what a format
  /// may change: the names of states, actions and rewards, and the labels.
  void add(const Model& model) { add(model, Input::transitions, Input::rewards); }
  /// The same for the chain that a policy makes of it.
  void add_under_policy(const Model& chain) { add(chain, Input::policy, Input::policy); }
  void add(const StickyWalk& walk);
  /// A distributed array, whose parts follow each other in rank order.
  template <class T>
  void add_array(Input input, std::span<const T> part) {
    Checksum checksum = checksum_for(std::ssize(part));
    checksum.add_all(part);
    add_total(input, checksum);
  }

  /// 16 hexadecimal digits, the same on every rank. Not collective.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string text(Input input) const;

 private:
  /// For an array of which this rank has `count` elements.
  [[nodiscard]] Checksum checksum_for(Count count) const;
  void add(const Model& model, Input of_rows, Input of_rewards);
  void add_total(Input input, const Checksum& checksum);
  template <class Element>
  void add_each(Input input, Index count, Element element);

  Communicator communicator_;
  Checksum parts_;
  std::array<Checksum, input_names.size()> by_input_;
};

}  // namespace valuerank
