#include "valuerank/classes/class_order.hpp"

#include "classes/numbering.hpp"

namespace valuerank {

Buffer<Index> number_by_first_states(const Partition& states, std::span<const Index> class_of) {
  const Communicator& communicator = states.communicator();
  const Index last = communicator.max(class_of.empty() ? -1 : std::ranges::max(class_of));
  const Partition classes = Partition::even(communicator, last + 1);
  const Buffer<Index> any_levels(classes.owned(), 0);
  return scc::number_classes(states, class_of, classes, any_levels).class_of;
}

}  // namespace valuerank
