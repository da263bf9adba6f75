#pragma once

#include "io/hdf5/handle.hpp"
#include "valuerank/io/result.hpp"
#include "valuerank/parallel/checksum.hpp"

namespace valuerank::hdf5 {

/// The attribute that holds a dataset's checksum, and at the root that of the other attributes.
constexpr const char* checksum_name = "checksum";

/// What follows the last byte that HDF5 knows of. HDF5 cuts it off when any program opens the file
/// for writing. So a file that is still sealed and fails a checksum is damaged, and was not edited.
constexpr std::string_view seal = "unedited";

bool is_sealed(const Subject& subject, const Handle& file);

/// Adds `count` elements in memory, whose `type` is a `number_type` or text of a fixed width.
void add_elements(Checksum& checksum, hid_t type, const void* elements, Count count);

/// Of attributes in any order.
std::uint64_t checksum_of(const Attributes& attributes);

Attribute checksum_attribute(std::uint64_t checksum);

/// Refuses `subject` unless its attributes hold this checksum.
void require_checksum(const Subject& subject, const Attributes& attributes, std::uint64_t checksum);

}  // namespace valuerank::hdf5
