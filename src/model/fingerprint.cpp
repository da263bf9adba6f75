#include "valuerank/model/fingerprint.hpp"

#include "valuerank/model/rewards.hpp"
#include "valuerank/model/sticky_walk.hpp"

namespace valuerank {

template <class Element>
void Fingerprint::add_each(Index count, Element element) {
  Checksum checksum = checksum_for(count);
  for (Index k = 0; k < count; ++k) checksum.add(element(k));
  add_total(checksum);
}

void Fingerprint::add(const Model& model) {
  const RowsView rows = model.rows.view();
  add_each(rows.rows(), [&](Index row) { return rows.length(row); });
  add_array(rows.columns);
  add_array(rows.values);
  if (model.offers_choice()) {
    add_each(model.partition.owned(), [&](Index i) { return model.choices->count(i); });
  }
  for (const Rewards& rewards : model.rewards) {
    if (rewards.per_row && !rewards.per_entry) {
      add_array<double>(*rewards.per_row);
    } else {
      add_each(rows.rows(), [&](Index row) { return reward_of_row(model, rewards, row); });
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
  add_total(edges);
  add_array<double>(walk.stickiness);
  add_array<double>(walk.beta);
  parts_.add(walk.kappa);
}

std::string Fingerprint::text() const { return fmt::format("{:016x}", parts_.own()); }

Checksum Fingerprint::checksum_for(Count count) const {
  Checksum checksum;
  checksum.move_to(communicator_.sum_before(count));
  return checksum;
}

}  // namespace valuerank
