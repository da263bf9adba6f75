#include "valuerank/io/stated_size.hpp"

#include <filesystem>
#include <fstream>

#include "io/formats.hpp"
#include "io/hdf5/native_layout.hpp"
#include "io/hdf5/reader.hpp"
#include "io/petsc/binary_matrix.hpp"
#include "io/text/drn_header.hpp"
#include "io/text/fields.hpp"

namespace valuerank {
namespace {

ModelSize size_of(Count states, Count rows, Count transitions) {
  return {static_cast<double>(states), static_cast<double>(rows), static_cast<double>(transitions)};
}

// Collective.
ModelSize native_size(const TextFile& file) {
  namespace native = hdf5::native;
  const hdf5::Reader reader(file.communicator(), file.path());
  return file.agreed([&](const TextFile& /*same*/) {
    const Count rows = reader.dataset(native::offsets).size() - 1;
    return size_of(reader.has(native::choices) ? reader.dataset(native::choices).size() - 1 : rows,
                   rows, reader.dataset(native::columns).size());
  });
}

// Of a plain file. Ids grow longer through a sorted one, so its start alone would mislead.
Count estimate_lines(const std::string& path) {
  constexpr Count places = 32;
  const auto bytes = static_cast<Count>(std::filesystem::file_size(path));
  std::ifstream stream(path, std::ios::binary);
  std::string piece(1 << 14, '\0');
  Count lines = 0;
  for (Count k = 0; k < places; ++k) {
    stream.seekg(bytes / places * k + bytes / places / 2).read(piece.data(), std::ssize(piece));
    lines += std::ranges::count(piece, '\n');
  }
  return bytes / std::ssize(piece) * lines / places;
}

// The first line of a Matrix Market or PRISM file that is no comment.
std::vector<Count> first_counts(const TextFile& file) {
  Fields fields(blanks);
  if (const auto line = file.head_lines().next_content()) fields.split(*line);
  return counts_in(fields);
}

Count drn_count(const TextFile& file, std::string_view key) {
  Lines lines = file.head_lines();
  for (auto line = next_drn_line(lines); line && line->text != "@model";) {
    const bool found = line->text == key;
    line = next_drn_line(lines);
    if (found && line) return to_count(line->text).value_or(0);
  }
  return 0;
}

std::optional<StatedSize> text_size(const TextFile& file, const std::string& format) {
  if (format == "mtx" || format == "prism") {
    const std::vector<Count> counts = first_counts(file);
    // A dense array's zeros take no memory.
    if (counts.size() != 3 && (counts.size() != 2 || format == "mtx")) return {};
    const std::string_view banner = file.head().substr(0, file.head().find('\n'));
    return StatedSize{size_of(counts[0], counts[counts.size() - 2], counts.back()), format, false,
                      format == "mtx" && lower_case(banner).find("symmetric") != std::string::npos};
  }
  const Count states = format == "drn" ? drn_count(file, "@nr_states") : 0;
  const Count rows = format == "drn" ? std::max(states, drn_count(file, "@nr_choices")) : 0;
  if (!file.is_plain()) return {};
  const Count transitions = std::max(rows, estimate_lines(file.path()) - states - rows);
  return StatedSize{size_of(states, rows, transitions), format, true};
}

}  // namespace

ModelSize StatedSize::at_least() const {
  ModelSize least = size;
  if (sampled) least.transitions *= 0.9;
  return least;
}

ModelSize StatedSize::at_most() const {
  constexpr double few_successors = 4;
  ModelSize most = size;
  if (most.states == 0) most.states = most.rows = most.transitions / few_successors;
  if (mirrored) most.transitions *= 2;
  return most;
}

std::optional<StatedSize> stated_size(const Communicator& communicator, const std::string& path,
                                      const ReadOptions& options) {
  try {
    const TextFile file(communicator, path);
    const std::string format = format_of(file, options);
    // HDF5 may pack a large model into a small file.
    if (format == "h5") return StatedSize{native_size(file), format};
    if (file.fits_in_head()) return {};
    if (format != "petsc")
      return file.agreed([&](const TextFile& same) { return text_size(same, format); });
    const petsc::BinaryMatrix matrix(file);
    const Count entries = matrix.is_dense() ? matrix.rows() : matrix.entries();
    return StatedSize{size_of(matrix.columns(), matrix.rows(), entries), format};
  } catch (const SharedError&) {
    return {};
  }
}

}  // namespace valuerank
