#pragma once

#include "valuerank/io/result.hpp"

namespace valuerank::io {

/// Collective. `write_result` for CSV, which has no place for attributes, and calls `when_written`
/// in their stead.
void write_csv_result(const std::string& path, const Partition& partition, const StateIds& ids,
                      std::span<const Column> columns, const std::function<void()>& when_written);

}  // namespace valuerank::io
