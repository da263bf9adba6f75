#pragma once

#include <optional>
#include <string>

#include "valuerank/model/model.hpp"

namespace valuerank {

struct ReadOptions {
  /// "h5", "mtx" or "edges". Without it the file's content decides.
  std::optional<std::string> format;
  /// The file holds columns as sources.
  bool transpose = false;
  /// Every edge counts both ways, and a self-loop once.
  bool undirected = false;
  /// Every entry that is not zero weighs 1. Repeated entries still add.
  bool unweighted = false;
  /// Refuse a row that has entries but is not within 1e-5 of summing to 1.
  bool require_stochastic = false;
};

/// Collective. Reads a model, plain or compressed, into rows balanced over the ranks.
Model read_model(const Communicator& communicator, const std::string& path,
                 const ReadOptions& options);

/// Collective. Applies `transpose`, `undirected` and `unweighted` to an assembled model.
Model reshape(Model model, const ReadOptions& options);

/// Collective. Applies `require_stochastic` to an assembled model, which messages call `source`.
void check_row_sums(const Model& model, const std::string& source, const ReadOptions& options);

}  // namespace valuerank
