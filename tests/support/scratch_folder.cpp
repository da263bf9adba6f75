#include "support/scratch_folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "valuerank/parallel/communicator.hpp"

namespace valuerank::test {
namespace {

// Between barriers, so that no rank sees the folder change.
void on_first_rank(const std::function<void()>& work) {
  const auto world = Communicator::world();
  world.barrier();
  world.agree([&] {
    if (world.rank() == 0) work();
  });
}

}  // namespace

ScratchFolder::ScratchFolder()
    : folder_(std::filesystem::temp_directory_path() / "valuerank-test-XXXXXX") {
  on_first_rank([&] {
    if (mkdtemp(folder_.data()) == nullptr) throw Error(Fault::internal, "cannot make " + folder_);
  });
  Communicator::world().broadcast(folder_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  on_first_rank([&] { std::filesystem::remove_all(folder_, ignored); });
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder.
std::string ScratchFolder::write(const std::string& name, std::string_view content) {
  on_first_rank([&] { std::ofstream(path(name), std::ios::binary) << content; });
  return path(name);
}

std::string ScratchFolder::read(const std::string& name) const {
  Communicator::world().barrier();
  std::ifstream file(path(name), std::ios::binary);
  std::string content(std::istreambuf_iterator<char>(file), {});
  Communicator::world().barrier();
  return content;
}

std::vector<std::string> ScratchFolder::names() const {
  Communicator::world().barrier();
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  Communicator::world().barrier();
  return names;
}

}  // namespace valuerank::test
