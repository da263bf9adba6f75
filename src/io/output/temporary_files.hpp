#pragma once

#include <filesystem>
#include <string>

namespace valuerank::io {

/// A new hidden name beside `destination`. It tells which process writes it, and for what.
std::string temporary_name_for(const std::filesystem::path& destination);

/// Removes this user's temporary files in the folder of `destination` whose runs are over. On this
/// machine that is known. Of another it is assumed after a day without a write, or after two
/// minutes where the file was meant for `destination` too.
void remove_abandoned_files(const std::filesystem::path& destination);

/// Notes a temporary file for `remove_unfinished_files`, while this object lives.
class Unfinished {
 public:
  explicit Unfinished(const std::string& path);
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished();

 private:
  std::size_t place_ = 0;
};

/// For a process that ends without running destructors. A signal handler may call it.
void remove_unfinished_files() noexcept;

}  // namespace valuerank::io
