#include "valuerank/io/read_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/formats.hpp"
#include "io/hdf5/reader.hpp"
#include "io/row_sums.hpp"
#include "valuerank/io/native_model.hpp"
#include "valuerank/model/transpose.hpp"

namespace valuerank {
namespace {

// HDF5 itself has the first say, so this meets only files that are compressed.
bool is_packed_hdf5(const TextFile& file) { return file.head().starts_with("\x89HDF\r\n\x1A\n"); }

LoadedModel read_hdf5(const TextFile& file, const ReadOptions& /*options*/) {
  return {read_native_model(file.communicator(), file.path())};
}

/// The options that a reader applies by itself.
enum class Applies { none, weights, all };

struct Format {
  std::string_view name;
  bool (*recognises)(const TextFile&);
  LoadedModel (*read)(const TextFile&, const ReadOptions&);
  Applies applies;
  bool holds_probabilities;
};

// Tried in order: binary formats, then text with a signature, then what is left.
constexpr std::array formats{
    Format{"h5", is_packed_hdf5, read_hdf5, Applies::none, false},
    Format{"petsc", is_petsc_binary, read_petsc_model, Applies::none, true},
    Format{"mtx", is_matrix_market, read_matrix_market, Applies::all, false},
    Format{"drn", is_drn, read_drn, Applies::weights, true},
    Format{"csv", is_transition_table, read_transition_table, Applies::weights, true},
    Format{"storm", is_storm, read_storm, Applies::weights, true},
    Format{"prism", is_prism, read_prism, Applies::weights, true},
    Format{"edges", [](const TextFile& /*file*/) { return true; }, read_edge_list, Applies::all,
           false},
};

const Format* choose_format(const TextFile& file, const std::optional<std::string>& name) {
  if (file.head().starts_with("version https://git-lfs.")) {
    throw error_at(file.path(), 1, "this is a Git LFS pointer, not the data; run 'git lfs pull'");
  }
  const auto* format = std::ranges::find_if(formats, [&](const Format& candidate) {
    return name ? candidate.name == *name : candidate.recognises(file);
  });
  if (format == formats.end()) {
    throw Error(Fault::usage, fmt::format("there is no format {}; choose from {}",
                                          quote(name.value_or("")), input_formats()));
  }
  return format;
}

// Collective.
const Format* agreed_format(const TextFile& file, const ReadOptions& options) {
  // An HDF5 file may begin with a user block of any size and content.
  std::optional<std::string> name = options.format;
  if (!name && hdf5::is_hdf5(file.communicator(), file.path())) name = "h5";
  return file.agreed([&](const TextFile& same) { return choose_format(same, name); });
}

// The model layer refuses some inputs too, and knows nothing of files.
template <class Read>
LoadedModel naming_file(const std::string& path, Read read) {
  try {
    return read();
  } catch (const SharedError& error) {
    const std::string_view message = error.what();
    if (error.fault() != Fault::bad_input || message.starts_with(path)) throw;
    throw SharedError(error.fault(), fmt::format("{}: {}", path, message));
  }
}

// Collective.
void check_reversible(const Model& model, const std::string& source, const ReadOptions& options) {
  const char* option = options.undirected ? "--undirected" : "--transpose";
  if (model.offers_choice()) {
    throw SharedError(Fault::usage,
                      fmt::format("{} is for graphs and chains, and {} is an MDP", option, source));
  }
  if (std::ranges::count_if(model.rewards, [](auto& r) { return r.per_entry.has_value(); }) > 1) {
    throw SharedError(Fault::usage, fmt::format("{} takes one reward structure of {}; pick it with "
                                                "--reward-name",
                                                option, source));
  }
}

// Collective.
LoadedModel apply_options(LoadedModel loaded, const std::string& source, const ReadOptions& options,
                          Applies applied) {
  Model& model = loaded.model;
  if (options.reward_name && model.rewards.size() > 1) {
    select_rewards(model, source, *options.reward_name);
  }
  if (applied == Applies::none && options.unweighted) std::ranges::fill(model.rows.values, 1.0);
  if (applied == Applies::all || !(options.transpose || options.undirected)) return loaded;
  check_reversible(model, source, options);
  release(loaded.lines);
  model = options.undirected ? undirected(std::move(model)) : transposed(std::move(model));
  return loaded;
}

}  // namespace

std::string input_formats() {
  std::vector<std::string_view> names(formats.size());
  std::ranges::transform(formats, names.begin(), &Format::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string format_of(const TextFile& file, const ReadOptions& options) {
  return std::string(agreed_format(file, options)->name);
}

ModelFile read_model(const Communicator& communicator, const std::string& path,
                     const ReadOptions& options) {
  const TextFile file(communicator, path, options.problems);
  const Format* format = agreed_format(file, options);
  LoadedModel loaded = naming_file(path, [&] {
    return apply_options(format->read(file, options), path, options, format->applies);
  });
  check_rows(loaded, {path, &file, format->holds_probabilities}, options);
  return {std::move(loaded.model), std::string(format->name), std::move(loaded.notes)};
}

ModelFile adopt_model(Model model, const std::string& source, const ReadOptions& options) {
  LoadedModel loaded = apply_options({std::move(model)}, source, options, Applies::none);
  check_rows(loaded, {source, nullptr, false}, options);
  return {std::move(loaded.model), "built-in", std::move(loaded.notes)};
}

void select_rewards(Model& model, const std::string& source, const std::string& name) {
  if (std::ranges::find(model.rewards, name, &Rewards::name) != model.rewards.end()) {
    std::erase_if(model.rewards, [&](const Rewards& rewards) { return rewards.name != name; });
    return;
  }
  std::vector<std::string> names;
  for (const Rewards& rewards : model.rewards) {
    if (!rewards.name.empty()) names.push_back(rewards.name);
  }
  throw SharedError(Fault::bad_input,
                    fmt::format("{}: there is no reward structure {}; {}", source, quote(name),
                                names.empty() ? "none has a name, so leave out --reward-name"
                                              : "--reward-name takes " + quote_some(names)));
}

}  // namespace valuerank
