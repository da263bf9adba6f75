#include "valuerank/io/checkpoint_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "io/hdf5/checksums.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/writer.hpp"

namespace valuerank {
namespace {

constexpr const char* version_name = "checkpoint_version";
constexpr std::int64_t version = 1;
// The attributes' checksum covers this list, so that no vector can go missing.
constexpr const char* vectors_name = "vectors";

// Collective. Adds to a refusal what the user can do.
template <class Read>
auto with_advice(Read read) {
  try {
    return read();
  } catch (const SharedError& error) {
    if (error.fault() != Fault::bad_input) throw;
    throw SharedError(error.fault(), fmt::format("cannot resume from the checkpoint {}; remove it "
                                                 "to start afresh, or name another file",
                                                 error.what()));
  }
}

bool ends_with_seal(const std::string& path) {
  std::string end(hdf5::seal.size(), '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(-std::ssize(end), std::ios::end).read(end.data(), std::ssize(end));
  return end == hdf5::seal;
}

Attributes attributes_of(const Communicator& communicator, const hdf5::Reader& file,
                         const std::string& path) {
  Attributes attributes;
  communicator.agree([&] {
    attributes = file.attributes();
    const auto found = find_attribute<std::int64_t>(attributes, version_name);
    if (found == version) {
      if (communicator.rank() != 0 || ends_with_seal(path)) return;
      throw Error(Fault::bad_input, path + ": it is damaged, since it was cut short or edited");
    }
    throw Error(Fault::bad_input, found
                                      ? fmt::format("{}: its {} is {}, and this valuerank reads {}",
                                                    path, version_name, *found, version)
                                      : path + ": it is another kind of file");
  });
  return attributes;
}

}  // namespace

void check_checkpoint_writable(const Communicator& communicator, const std::string& path) {
  io::prepare_to_write(communicator, path);
}

void write_checkpoint(const Communicator& communicator, const std::string& path, Attributes problem,
                      const std::set<std::string>& names,
                      const std::function<Buffer<double>(const std::string&)>& vector_of) {
  hdf5::Writer file(communicator, path);
  std::string written;
  for (const std::string& name : names) {
    const Buffer<double> entries = vector_of(name);
    if (!communicator.any(std::ranges::any_of(entries, [](double x) { return x != 0; }))) continue;
    file.write<double>(name, entries);
    written += (written.empty() ? "" : " ") + name;
  }
  problem.push_back({vectors_name, written});
  problem.push_back({version_name, version});
  file.commit(std::move(problem));
}

std::optional<Attributes> read_checkpoint_problem(const Communicator& communicator,
                                                  const std::string& path) {
  std::error_code unknown;
  const bool absent = communicator.rank() == 0 && std::filesystem::status(path, unknown).type() ==
                                                      std::filesystem::file_type::not_found;
  if (communicator.any(absent)) return {};
  return with_advice([&] {
    return attributes_of(communicator, hdf5::Reader(communicator, path, hdf5::Edits::refused),
                         path);
  });
}

std::map<std::string, Buffer<double>> read_checkpoint_vectors(const std::string& path,
                                                              const Partition& partition) {
  const Communicator& communicator = partition.communicator();
  return with_advice([&] {
    const hdf5::Reader file(communicator, path, hdf5::Edits::refused);
    std::istringstream names(
        find_attribute<std::string>(attributes_of(communicator, file, path), vectors_name)
            .value_or(""));
    std::map<std::string, Buffer<double>> vectors;
    for (std::string name; names >> name;) {
      file.read_whole('/' + name, [&](const hdf5::Dataset& dataset) {
        dataset.require_size(partition.states(), "one for each of the model's states");
        vectors[name] = dataset.read<double>(partition.first(), partition.owned());
      });
    }
    return vectors;
  });
}

}  // namespace valuerank
