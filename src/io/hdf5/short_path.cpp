#include "io/hdf5/short_path.hpp"

#include <filesystem>

namespace valuerank::hdf5 {

ShortPath::ShortPath(const Subject& subject, const std::string& path) : path_(path) {
  constexpr std::size_t longest = 220;
  if (path.size() <= longest) return;
  const std::filesystem::path whole(path);
  folder_.reset(opendir(whole.parent_path().c_str()));
  if (folder_) {
    path_ = fmt::format("/proc/self/fd/{}/{}", dirfd(folder_.get()), whole.filename().string());
  }
  if (path_.size() > longest || !std::filesystem::exists(path_)) {
    subject.fail(fmt::format("the name is too long for MPI-IO, which takes {} bytes", longest));
  }
}

}  // namespace valuerank::hdf5
