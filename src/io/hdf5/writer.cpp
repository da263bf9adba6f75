#include "io/hdf5/writer.hpp"

#include <algorithm>
#include <array>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/checksums.hpp"

namespace valuerank::hdf5 {
namespace {

// Ample for the records of a file, or of a dataset and its group. Closing gives back what is left.
constexpr Count record_bytes = 16 << 10;

// HDF5 requires every rank to write the same attribute.
void take_from_first_rank(const Communicator& communicator, Attribute& attribute) {
  const std::array<Attribute::Value, 4> kinds{false, std::int64_t{}, 0.0, std::string()};
  std::size_t kind = attribute.value.index();
  communicator.broadcast(attribute.name);
  communicator.broadcast(kind);
  if (communicator.rank() != 0) attribute.value = kinds.at(kind);
  std::visit([&](auto& value) { communicator.broadcast(value); }, attribute.value);
}

// Without times, the same content gives the same bytes.
Handle timeless_properties(const Subject& subject, hid_t kind) {
  Handle properties = subject.own(H5Pcreate(kind));
  subject.check(H5Pset_obj_track_times(properties.get(), false));
  return properties;
}

}  // namespace

void write_slice(const Subject& subject, const Handle& dataset, hid_t type, Count first,
                 Count count, const void* elements) {
  for (Count done = 0; done < count; done += block_length) {
    const Slice slice(subject, dataset, first + done, std::min(block_length, count - done));
    subject.check(H5Dwrite(dataset.get(), type, slice.in_memory.get(), slice.in_file.get(),
                           H5P_DEFAULT,
                           static_cast<const std::byte*>(elements) + done * H5Tget_size(type)));
  }
}

Writer::Writer(const Communicator& communicator, const std::string& path)
    : communicator_(communicator),
      subject_(Fault::internal, "cannot write " + path),
      pending_(communicator, path) {
  communicator_.agree([&] { path_ = ShortPath(subject_, pending_.temporary_path()); });
  // Creating empties the file, so this first claim only shows that the second will succeed.
  pending_.reserve(0, record_bytes);
  communicator_.agree([&] {
    const Handle properties = parallel_access(subject_, communicator_);
    // From this version of the format on, HDF5's own records have checksums.
    subject_.check(H5Pset_libver_bounds(properties.get(), H5F_LIBVER_V18, H5F_LIBVER_V18));
    const Handle root = timeless_properties(subject_, H5P_FILE_CREATE);
    file_ = subject_.own(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, root.get(), properties.get()));
  });
  claim_space(0);
}

void Writer::write_ids(const std::string& name, const StateIds& ids, Index count) {
  if (!ids.named()) {
    write<std::int64_t>(name, count, [&](auto put) {
      for (Index i = 0; i < count; ++i) put(ids.number(i));
    });
    return;
  }
  std::size_t width = 1;
  for (Index i = 0; i < count; ++i) width = std::max(width, ids.name(i).size());
  width = communicator_.max(width);
  Handle type;
  communicator_.agree([&] { type = text_type(subject_, width); });
  write_dataset(name, type.get(), count, [&](const Append& append) {
    std::string block;
    for (Index i = 0; i < count; ++i) {
      block.append(ids.name(i)).append(width - ids.name(i).size(), '\0');
      if (std::ssize(block) < block_length && i + 1 < count) continue;
      append(block.data(), static_cast<Count>(block.size() / width));
      block.clear();
    }
  });
}

void Writer::commit(Attributes attributes) {
  attributes.push_back({format_version_name, format_version});
  std::size_t count = attributes.size();
  communicator_.broadcast(count);
  attributes.resize(count);
  Count bytes = 0;
  for (Attribute& attribute : attributes) {
    take_from_first_rank(communicator_, attribute);
    const auto* text = std::get_if<std::string>(&attribute.value);
    // The heap that holds texts grows by doubling, and their copy may need as much.
    bytes += 256 + std::ssize(attribute.name) + (text != nullptr ? 4 * std::ssize(*text) : 0);
  }
  attributes.push_back(checksum_attribute(checksum_of(attributes)));
  claim_space(bytes);
  communicator_.agree([&] {
    for (const Attribute& attribute : attributes) write_attribute(subject_, file_, attribute);
    write_copy_of_texts(subject_, file_, attributes);
  });
  communicator_.agree([&] { subject_.check(H5Fclose(file_.release())); });
  pending_.append(seal);
  pending_.commit();
}

void Writer::write_dataset(const std::string& name, hid_t type, Count count,
                           const std::function<void(const Append&)>& produce) {
  const Count size = communicator_.sum(count);
  const auto width = static_cast<Count>(H5Tget_size(type));
  Count next = communicator_.sum_before(count);
  claim_space(size * width);
  Handle dataset;
  communicator_.agree([&] { dataset = create_dataset(name, type, size); });
  Checksum checksum;
  checksum.move_to(next);
  const auto append = [&](const void* elements, Count length) {
    write_slice(subject_, dataset, type, next, length, elements);
    add_elements(checksum, type, elements, length);
    next += length;
  };
  communicator_.agree([&] { produce(append); });
  const Attribute total = checksum_attribute(checksum.total(communicator_));
  communicator_.agree([&] { write_attribute(subject_, dataset, total); });
}

Handle Writer::create_dataset(const std::string& name, hid_t type, hsize_t size) const {
  const Handle space = subject_.own(H5Screate_simple(1, &size, nullptr));
  create_groups_above(name);
  const Handle layout = timeless_properties(subject_, H5P_DATASET_CREATE);
  subject_.check(H5Pset_fill_time(layout.get(), H5D_FILL_TIME_NEVER));
  return subject_.own(H5Dcreate2(file_.get(), name.c_str(), type, space.get(), H5P_DEFAULT,
                                 layout.get(), H5P_DEFAULT));
}

void Writer::create_groups_above(const std::string& name) const {
  for (auto end = name.find('/', 1); end != std::string::npos; end = name.find('/', end + 1)) {
    const std::string path = name.substr(0, end);
    if (subject_.check(H5Lexists(file_.get(), path.c_str(), H5P_DEFAULT)) > 0) continue;
    const Handle properties = timeless_properties(subject_, H5P_GROUP_CREATE);
    const Handle group = subject_.own(
        H5Gcreate2(file_.get(), path.c_str(), H5P_DEFAULT, properties.get(), H5P_DEFAULT));
  }
}

void Writer::claim_space(Count bytes) {
  const Count end = claimed_ + bytes + record_bytes;
  pending_.reserve(claimed_, end);
  claimed_ = end;
}

}  // namespace valuerank::hdf5
