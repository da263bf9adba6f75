#pragma once

#include "valuerank/io/result.hpp"

namespace valuerank::hdf5 {

/// Collective. `valuerank::write_result` for HDF5.
void write_result(const std::string& path, const Partition& partition, const StateIds& ids,
                  std::span<const Column> columns, const std::function<Attributes()>& attributes);

/// Collective. `read_result_values` for HDF5.
Buffer<double> read_values(const std::string& path, const Partition& partition, const StateIds& ids,
                           const std::string& column);

}  // namespace valuerank::hdf5
