#pragma once

#include <optional>

#include "io/text/entry_lines.hpp"
#include "io/text/text_file.hpp"
#include "valuerank/io/read_model.hpp"

namespace valuerank {

struct LoadedModel {
  Model model;
  /// Where the file has one, so that a message can name the line of a state.
  std::optional<EntryLayout> layout;
};

// The readers are collective, and apply `transpose`, `undirected` and `unweighted`. The tests of a
// format look only at the file's head.

bool is_matrix_market(const TextFile& file);
LoadedModel read_matrix_market(const TextFile& file, const ReadOptions& options);

LoadedModel read_edge_list(const TextFile& file, const ReadOptions& options);

bool is_petsc_binary(const TextFile& file);
bool is_git_lfs_pointer(const TextFile& file);
bool is_drn(const TextFile& file);
bool is_storm(const TextFile& file);
bool is_prism(const TextFile& file);
bool is_transition_table(const TextFile& file);

}  // namespace valuerank
