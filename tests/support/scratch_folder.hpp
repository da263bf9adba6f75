#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace valuerank::test {

/// A new temporary folder that all ranks share, removed with this object. All but `path` is
/// collective.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content);
  [[nodiscard]] std::string read(const std::string& name) const;
  /// In ascending order, hidden files too.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::string folder_;
};

}  // namespace valuerank::test
