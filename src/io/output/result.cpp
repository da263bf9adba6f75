#include "valuerank/io/result.hpp"

#include <algorithm>
#include <filesystem>

#include "io/hdf5/hdf5_result.hpp"
#include "io/hdf5/reader.hpp"
#include "io/output/csv_result.hpp"
#include "io/output/pending_file.hpp"
#include "io/text/fields.hpp"
#include "valuerank/io/read_table.hpp"

namespace valuerank {
namespace {

enum class Format { hdf5, csv };

// Collective.
Format output_format(const std::string& path) {
  if (has_hdf5_extension(path)) return Format::hdf5;
  if (extension_of(path) == ".csv") return Format::csv;
  throw SharedError(Fault::usage,
                    fmt::format("cannot write {}: the name must end in .h5 or .csv", path));
}

}  // namespace

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

bool has_hdf5_extension(const std::string& path) {
  return extension_of(path) == ".h5" || extension_of(path) == ".hdf5";
}

void check_writable(const Communicator& communicator, const std::string& path) {
  output_format(path);
  io::prepare_to_write(communicator, path);
}

void write_result(const std::string& path, const Partition& partition, const StateIds& ids,
                  std::span<const Column> columns, const std::function<Attributes()>& attributes) {
  if (output_format(path) == Format::hdf5) {
    hdf5::write_result(path, partition, ids, columns, attributes);
  } else {
    std::vector<Column> table;
    std::ranges::copy_if(columns, std::back_inserter(table), &Column::per_state);
    io::write_csv_result(path, partition, ids, table, attributes);
  }
}

Buffer<double> read_result_values(const std::string& path, const Partition& partition,
                                  const StateIds& ids, const std::string& column) {
  return hdf5::is_hdf5(partition.communicator(), path)
             ? hdf5::read_values(path, partition, ids, column)
             : read_value_column(path, partition, ids, column);
}

Attributes read_result_attributes(const Communicator& communicator, const std::string& path) {
  if (!hdf5::is_hdf5(communicator, path)) return {};
  return hdf5::Reader(communicator, path).attributes();
}

}  // namespace valuerank
