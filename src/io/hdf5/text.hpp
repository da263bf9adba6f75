#pragma once

#include <functional>

#include "io/hdf5/handle.hpp"

namespace valuerank::hdf5 {

/// A string of fixed length, without the zeros that fill it up.
inline std::string_view unpadded(std::string_view text) { return text.substr(0, text.find('\0')); }

/// Calls `take` with each of `count` strings that a file holds as `stored_type`, of fixed or
/// variable length. `read(type, memory)` fetches them all from their dataset or attribute.
void read_texts(const Subject& subject, const Handle& stored_type, hsize_t count,
                const std::function<void(hid_t, void*)>& read,
                const std::function<void(std::string_view)>& take);

}  // namespace valuerank::hdf5
