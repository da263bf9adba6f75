#pragma once

#include <optional>

#include "io/text/entry_lines.hpp"
#include "io/text/text_file.hpp"
#include "valuerank/io/read_model.hpp"

namespace valuerank {

struct LoadedModel {
  Model model;
  /// So that a message can name the line of a row: either where to look for it, or each row's.
  std::optional<EntryLayout> layout = {};
  Buffer<Count> lines = {};
  std::vector<std::string> notes = {};
};

/// Collective. The name of the format that the options give, or else the content.
std::string format_of(const TextFile& file, const ReadOptions& options);

// The tests of a format look only at the file's head. The readers are collective.

// These apply `unweighted`, `transpose` and `undirected`.

bool is_matrix_market(const TextFile& file);
LoadedModel read_matrix_market(const TextFile& file, const ReadOptions& options);

LoadedModel read_edge_list(const TextFile& file, const ReadOptions& options);

// These apply only `unweighted`.

bool is_drn(const TextFile& file);
LoadedModel read_drn(const TextFile& file, const ReadOptions& options);

bool is_storm(const TextFile& file);
LoadedModel read_storm(const TextFile& file, const ReadOptions& options);

bool is_prism(const TextFile& file);
LoadedModel read_prism(const TextFile& file, const ReadOptions& options);

bool is_transition_table(const TextFile& file);
LoadedModel read_transition_table(const TextFile& file, const ReadOptions& options);

// This applies none.

bool is_petsc_binary(const TextFile& file);
LoadedModel read_petsc_model(const TextFile& file, const ReadOptions& options);
Buffer<double> read_petsc_rewards(const TextFile& file, const Model& model);

}  // namespace valuerank
