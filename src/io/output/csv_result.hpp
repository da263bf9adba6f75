#pragma once

#include "valuerank/io/result.hpp"

namespace valuerank::io {

/// Collective. `write_result` for CSV, which has no place for attributes.
void write_csv_result(const std::string& path, const Partition& partition, const StateIds& ids,
                      std::span<const Column> columns);

}  // namespace valuerank::io
