#pragma once

#include "io/hdf5/handle.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank::hdf5 {

/// Collective, with the same attribute on every rank. h5py reads it as a bool, a number or a str.
void write_attribute(const Subject& subject, const Handle& owner, const Attribute& attribute);

/// A file's or a dataset's attributes in order of name, but for types that Attribute lacks.
Attributes read_attributes(const Subject& subject, const Handle& owner);

}  // namespace valuerank::hdf5
