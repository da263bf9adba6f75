#pragma once

#include "io/hdf5/handle.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank::hdf5 {

/// Collective, with the same attribute on every rank. h5py reads it as a bool, a number or a str.
void write_attribute(const Subject& subject, const Handle& owner, const Attribute& attribute);

/// Collective. HDF5 keeps text of variable length, which h5py needs to return a str, in a heap
/// that has no checksum, and loops for ever on some damage to it. The copy has a fixed length.
void write_copy_of_texts(const Subject& subject, const Handle& owner, const Attributes& attributes);

enum class Texts { originals, copies };

/// A file's or a dataset's attributes in order of name, but for types that Attribute lacks.
Attributes read_attributes(const Subject& subject, const Handle& owner,
                           Texts texts = Texts::originals);

}  // namespace valuerank::hdf5
