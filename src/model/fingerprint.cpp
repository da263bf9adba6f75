#include "valuerank/model/fingerprint.hpp"

#include "valuerank/model/rewards.hpp"
#include "valuerank/model/sticky_walk.hpp"

namespace valuerank {

template <class Element>
void Fingerprint::add_each(Input input, Index count, Element element) {
  Checksum checksum = checksum_for(count);
  for (Index k = 0; k < count; ++k) checksum.add(element(k));
  add_total(input, checksum);
}

void Fingerprint::add(const Model& model, Input of_rows, Input of_rewards) {
  const RowsView rows = model.rows.view();
  add_each(of_rows, rows.rows(), [&](Index row) { return rows.length(row); });
  add_array(of_rows, rows.columns);
  add_array(of_rows, rows.values);
  if (model.offers_choice()) {
    add_each(of_rows, model.partition.owned(), [&](Index i) { return model.choices->count(i); });
  }
  for (const Rewards& rewards : model.rewards) {
    if (rewards.per_row && !rewards.per_entry) {
      add_array<double>(of_rewards, *rewards.per_row);
    } else {
      add_each(of_rewards, rows.rows(),
               [&](Index row) { return reward_of_row(model, rewards, row); });
    }
  }
}

void Fingerprint::add(const StickyWalk& walk) {
  // The weights follow from the neighbours and the stickiness.
  const SplitRows rows = walk.transitions.rows();
  const std::span ghosts = walk.transitions.ghosts();
  const Index first = walk.transitions.partition().first();
  Checksum edges;
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto add_edge = [&](Index target) {
      edges.move_to(target);
      edges.add(first + i);
    };
    for (const Index column : rows.local.columns_of(i)) add_edge(first + column);
    for (const Index column : rows.remote.columns_of(i)) add_edge(ghosts[column]);
  }
  add_total(Input::transitions, edges);
  add_array<double>(Input::transitions, walk.stickiness);
  add_array<double>(Input::rewards, walk.beta);
  parts_.add(walk.kappa);
  by_input_[static_cast<std::size_t>(Input::rewards)].add(walk.kappa);
}

std::string Fingerprint::text() const { return fmt::format("{:016x}", parts_.own()); }

std::string Fingerprint::text(Input input) const {
  return fmt::format("{:016x}", by_input_[static_cast<std::size_t>(input)].own());
}

void Fingerprint::add_total(Input input, const Checksum& checksum) {
  const std::uint64_t total = checksum.total(communicator_);
  parts_.add(total);
  by_input_[static_cast<std::size_t>(input)].add(total);
}

Checksum Fingerprint::checksum_for(Count count) const {
  Checksum checksum;
  checksum.move_to(communicator_.sum_before(count));
  return checksum;
}

}  // namespace valuerank
