#include "valuerank/io/read_model.hpp"

#include <algorithm>
#include <array>

#include "io/hdf5/reader.hpp"
#include "io/row_sums.hpp"
#include "io/text/text_formats.hpp"
#include "valuerank/io/native_model.hpp"
#include "valuerank/model/transpose.hpp"

namespace valuerank {
namespace {

// HDF5 itself has the first say, so this meets only files that are compressed.
bool is_packed_hdf5(const TextFile& file) { return file.head().starts_with("\x89HDF\r\n\x1A\n"); }

LoadedModel read_hdf5(const TextFile& file, const ReadOptions& options) {
  return {reshape(read_native_model(file.communicator(), file.path()), options), std::nullopt};
}

struct Format {
  std::string_view name;
  std::string_view description;
  bool (*recognises)(const TextFile&);
  /// Null for a format that is recognised only so that it is not misread.
  LoadedModel (*read)(const TextFile&, const ReadOptions&);
};

// Tried in order: binary formats, then text with a signature, then what is left.
constexpr std::array formats{
    Format{"h5", "native HDF5 models", is_packed_hdf5, read_hdf5},
    Format{"petsc", "PETSc binary files", is_petsc_binary, nullptr},
    Format{"mtx", "Matrix Market files", is_matrix_market, read_matrix_market},
    Format{"drn", "Storm DRN files", is_drn, nullptr},
    Format{"storm", "Storm explicit files", is_storm, nullptr},
    Format{"prism", "PRISM explicit files, which start with a line of counts,", is_prism, nullptr},
    Format{"csv", "CSV transition tables", is_transition_table, nullptr},
    Format{"edges", "edge lists", [](const TextFile& /*file*/) { return true; }, read_edge_list},
};

std::string supported_formats() {
  std::string list;
  for (const Format& format : formats) {
    if (format.read == nullptr) continue;
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", format.description, format.name);
  }
  return "valuerank reads " + list;
}

const Format* choose_format(const TextFile& file, const std::optional<std::string>& name) {
  if (is_git_lfs_pointer(file)) {
    throw error_at(file.path(), 1, "this is a Git LFS pointer, not the data; run 'git lfs pull'");
  }
  const auto* format = std::ranges::find_if(formats, [&](const Format& candidate) {
    return name ? candidate.name == *name : candidate.recognises(file);
  });
  if (format == formats.end()) {
    throw Error(Fault::usage, fmt::format("there is no format {}; {}", quote(name.value_or("")),
                                          supported_formats()));
  }
  if (format->read == nullptr) {
    throw Error(Fault::bad_input, fmt::format("{}: {} are not supported; {}", file.path(),
                                              format->description, supported_formats()));
  }
  return format;
}

// The model layer refuses some inputs too, and knows nothing of files.
LoadedModel read_naming_file(const Format& format, const TextFile& file,
                             const ReadOptions& options) {
  try {
    return format.read(file, options);
  } catch (const SharedError& error) {
    const std::string_view message = error.what();
    if (error.fault() != Fault::bad_input || message.starts_with(file.path())) throw;
    throw SharedError(error.fault(), fmt::format("{}: {}", file.path(), message));
  }
}

}  // namespace

Model read_model(const Communicator& communicator, const std::string& path,
                 const ReadOptions& options) {
  const TextFile file(communicator, path);
  // An HDF5 file may begin with a user block of any size and content.
  std::optional<std::string> name = options.format;
  if (!name && hdf5::is_hdf5(communicator, path)) name = "h5";
  const Format* format =
      file.agreed([&](const TextFile& same) { return choose_format(same, name); });
  LoadedModel loaded = read_naming_file(*format, file, options);
  require_stochastic_rows(loaded.model, options, [&](const std::string& id) {
    if (!loaded.layout) return path;
    const std::size_t column = options.transpose ? loaded.layout->target : loaded.layout->source;
    const auto line = first_line_with(file, *loaded.layout, column, id);
    return line ? fmt::format("{}:{}", path, *line) : path;
  });
  return std::move(loaded.model);
}

Model reshape(Model model, const ReadOptions& options) {
  if (options.unweighted) model.graph.forget_weights();
  if (options.undirected) {
    model.graph = undirected(std::move(model.graph));
  } else if (options.transpose) {
    model.graph = transposed(std::move(model.graph));
  }
  return model;
}

}  // namespace valuerank
