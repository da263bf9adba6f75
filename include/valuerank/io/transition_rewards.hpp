#pragma once

#include <span>
#include <string>

#include "valuerank/io/read_model.hpp"

namespace valuerank {

/// Collective. Adds Σ P(s, s')·R(s, s') to each owned state's reward, where P is the model's graph
/// with its rows scaled to 1, and a state without a row leads to itself.
///
/// R is a table `state,next_state,reward`, or a Matrix Market file whose k-th row is the model's
/// k-th state. It lists only transitions of the model, each at most once, and the others earn 0.
///
/// `options` are those by which the model was read. `transpose` applies to a file without a header,
/// which cannot say which column is which. Under `undirected`, a transition's reward is also that
/// of its reverse, unless that has its own.
void add_transition_rewards(const std::string& path, const Model& model, const ReadOptions& options,
                            std::span<double> rewards);

}  // namespace valuerank
