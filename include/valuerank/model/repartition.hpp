#pragma once

#include "valuerank/model/model.hpp"
#include "valuerank/parallel/renumbering.hpp"

namespace valuerank {

// These are collective.

/// PT-Scotch's division of the states, which balances what Partition::balanced does and cuts few
/// transitions. With fewer states than ranks, or on one rank, nothing moves.
Renumbering partition_by_scotch(const Model& model);

/// Takes the rows out of `model`, to their new owners and with new columns, which need not ascend.
SparseRows take_renumbered_rows(Model& model, const Renumbering& renumbering);
/// The offsets of the model's choices, at their new owners.
Buffer<Index> renumbered_first_rows(const Choices& choices, const Renumbering& renumbering);
StateIds renumbered_ids(const StateIds& ids, const Renumbering& renumbering);

}  // namespace valuerank
