#include "io/hdf5/reader.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/checksums.hpp"

namespace valuerank::hdf5 {
namespace {

bool has_signature(const std::string& path) {
  // Looking into a pipe would use up its content.
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable) && H5Fis_hdf5(path.c_str()) > 0;
}

bool is_newer(const Attribute::Value& version) {
  const auto newer = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      return value != std::to_string(format_version);
    } else {
      return static_cast<double>(value) > format_version;
    }
  };
  return std::visit(newer, version);
}

// Starting MPI-IO takes longer than solving a small model. Like it, this locks nothing.
Handle plain_access(const Subject& subject) {
  Handle access = subject.own(H5Pcreate(H5P_FILE_ACCESS));
  subject.check(H5Pset_file_locking(access.get(), false, true));
  return access;
}

}  // namespace

bool is_hdf5(const Communicator& communicator, const std::string& path) {
  silence_error_stacks();
  return communicator.any(communicator.rank() == 0 && has_signature(path));
}

Reader::Reader(const Communicator& communicator, const std::string& path, Edits edits)
    : communicator_(communicator), subject_(Fault::bad_input, path) {
  // No rank may enter the collective call while another is about to fail in it.
  communicator.agree([&] {
    if (access(path.c_str(), R_OK) != 0) subject_.fail(std::strerror(errno));
    if (!has_signature(path)) subject_.fail("not an HDF5 file, or one that must be unpacked first");
    path_ = ShortPath(subject_, path);
  });
  communicator.agree([&] {
    const Handle properties =
        communicator.size() > 1 ? parallel_access(subject_, communicator) : plain_access(subject_);
    file_ = subject_.own(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, properties.get()));
    const bool sealed = is_sealed(subject_, file_);
    attributes_ = read_attributes(subject_, file_, sealed ? Texts::copies : Texts::originals);
    for (const Attribute& attribute : attributes_) {
      if (attribute.name == format_version_name && is_newer(attribute.value)) {
        subject_.fail(fmt::format("its {} is newer than {}; it needs a later valuerank",
                                  format_version_name, format_version));
      }
    }
    checked_ = edits == Edits::refused || sealed;
    if (checked_) require_checksum(subject_, attributes_, checksum_of(attributes_));
    std::erase_if(attributes_, [](const Attribute& one) { return one.name == checksum_name; });
  });
}

bool Reader::has(const std::string& name) const {
  // Asking for a member of a missing group is an error.
  const std::size_t slash = name.rfind('/');
  if (slash > 0 && !has(name.substr(0, slash))) return false;
  return subject_.check(H5Lexists(file_.get(), name.c_str(), H5P_DEFAULT)) > 0;
}

Dataset Reader::dataset(const std::string& name) const {
  if (!has(name)) subject_.fail(fmt::format("the dataset {} is missing", name));
  return {subject_, file_, name, checked_};
}

void Reader::read_whole(const std::string& name, const Read& read) const {
  std::optional<Dataset> whole;
  communicator_.agree([&] { read(whole.emplace(dataset(name))); });
  whole->require_intact(communicator_);
}

void Reader::read_whole_if_present(const std::string& name, const Read& read) const {
  bool present = false;
  communicator_.agree([&] { present = has(name); });
  if (present) read_whole(name, read);
}

std::vector<std::string> Reader::members(const std::string& group, std::size_t most) const {
  std::vector<std::string> names;
  if (!has(group)) return names;
  const Subject subject = subject_.part(group);
  const Handle handle = subject.own(H5Oopen(file_.get(), group.c_str(), H5P_DEFAULT));
  if (H5Iget_type(handle.get()) != H5I_GROUP) subject.fail("must be a group");
  H5G_info_t info{};
  subject.check(H5Gget_info(handle.get(), &info));
  if (info.nlinks > most) subject.fail(fmt::format("has more members than the limit, {}", most));
  for (hsize_t k = 0; k < info.nlinks; ++k) {
    const auto read_name = [&](char* name, std::size_t size) {
      return subject.check(H5Lget_name_by_idx(handle.get(), ".", H5_INDEX_NAME, H5_ITER_INC, k,
                                              name, size, H5P_DEFAULT));
    };
    std::string& name = names.emplace_back(read_name(nullptr, 0), '\0');
    read_name(name.data(), name.size() + 1);
  }
  return names;
}

}  // namespace valuerank::hdf5
