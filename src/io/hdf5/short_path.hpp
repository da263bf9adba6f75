#pragma once

#include <dirent.h>

#include <memory>
#include <string>

#include "io/hdf5/handle.hpp"

namespace valuerank::hdf5 {

/// A name for a file that MPI-IO can take, valid while this object lives. Open MPI 4 crashes on
/// paths of nearly 256 bytes, so a long one goes through the folder's descriptor in /proc.
class ShortPath {
 public:
  ShortPath() = default;
  ShortPath(const Subject& subject, const std::string& path);

  [[nodiscard]] const char* c_str() const { return path_.c_str(); }

 private:
  struct Close {
    void operator()(DIR* folder) const { closedir(folder); }
  };

  std::unique_ptr<DIR, Close> folder_;
  std::string path_;
};

}  // namespace valuerank::hdf5
