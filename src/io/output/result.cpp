#include "valuerank/io/result.hpp"

#include <algorithm>
#include <filesystem>

#include "io/hdf5/hdf5_result.hpp"
#include "io/hdf5/reader.hpp"
#include "io/output/csv_result.hpp"
#include "io/output/pending_file.hpp"
#include "io/text/fields.hpp"
#include "valuerank/io/native_model.hpp"
#include "valuerank/io/read_table.hpp"

namespace valuerank {
namespace {

enum class Format { hdf5, csv };

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

// Collective.
Format output_format(const Communicator& communicator, const std::string& path, OutputKind kind) {
  const bool hdf5 = has_hdf5_extension(path);
  communicator.agree([&] {
    if (hdf5 || (kind == OutputKind::result && extension_of(path) == ".csv")) return;
    throw Error(Fault::usage,
                fmt::format("cannot write {}: the name must end in {}", path,
                            kind == OutputKind::result
                                ? ".h5 or .csv"
                                : ".h5, the format that holds a model with its rewards"));
  });
  return hdf5 ? Format::hdf5 : Format::csv;
}

}  // namespace

bool has_hdf5_extension(const std::string& path) {
  return extension_of(path) == ".h5" || extension_of(path) == ".hdf5";
}

void check_writable(const Communicator& communicator, const std::string& path, OutputKind kind) {
  output_format(communicator, path, kind);
  io::PendingFile(communicator, path).reserve(0, 1);
}

void write_result(const std::string& path, const Partition& partition, const StateIds& ids,
                  std::span<const Column> columns, const std::function<Attributes()>& attributes) {
  if (output_format(partition.communicator(), path, OutputKind::result) == Format::hdf5) {
    hdf5::write_result(path, partition, ids, columns, attributes);
  } else {
    std::vector<Column> table;
    std::ranges::copy_if(columns, std::back_inserter(table), &Column::per_state);
    io::write_csv_result(path, partition, ids, table);
  }
}

void write_model(const std::string& path, const Model& model) {
  output_format(model.graph.communicator(), path, OutputKind::model);
  write_native_model(path, model);
}

Buffer<double> read_result_values(const std::string& path, const Partition& partition,
                                  const StateIds& ids, const std::string& column) {
  return hdf5::is_hdf5(partition.communicator(), path)
             ? hdf5::read_values(path, partition, ids, column)
             : read_value_column(path, partition, ids, column);
}

Attributes read_result_attributes(const Communicator& communicator, const std::string& path) {
  Attributes attributes;
  if (hdf5::is_hdf5(communicator, path)) {
    const hdf5::Reader file(communicator, path);
    communicator.agree([&] { attributes = file.attributes(); });
  }
  return attributes;
}

}  // namespace valuerank
