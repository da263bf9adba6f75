#pragma once

#include <map>
#include <set>

#include "valuerank/io/result.hpp"

namespace valuerank {

// A checkpoint is an HDF5 file of named vectors, each with an entry for each state, and attributes
// that say which problem they belong to. All of these are collective.

/// Finds before any work whether `path` can be written, whatever its extension.
void check_checkpoint_writable(const Communicator& communicator, const std::string& path);

/// Replaces `path` in one step, or leaves it as it was. It holds only one vector at a time, and
/// leaves out those that are all 0.
void write_checkpoint(const Communicator& communicator, const std::string& path, Attributes problem,
                      const std::set<std::string>& names,
                      const std::function<Buffer<double>(const std::string&)>& vector_of);

/// Nothing where there is no such file. Refuses one that is damaged, or no checkpoint.
std::optional<Attributes> read_checkpoint_problem(const Communicator& communicator,
                                                  const std::string& path);

/// The owned states' entries. Refuses a vector that is damaged.
std::map<std::string, Buffer<double>> read_checkpoint_vectors(const std::string& path,
                                                              const Partition& partition);

}  // namespace valuerank
