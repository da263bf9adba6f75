#include "io/hdf5/checksums.hpp"

#include <algorithm>

#include "io/hdf5/text.hpp"

namespace valuerank::hdf5 {

bool is_sealed(const Subject& subject, const Handle& file) {
  hsize_t size = 0;
  subject.check(H5Fget_filesize(file.get(), &size));
  const auto known = subject.check(H5Fget_file_image(file.get(), nullptr, 0));
  return size == static_cast<hsize_t>(known) + seal.size();
}

void add_elements(Checksum& checksum, hid_t type, const void* elements, Count count) {
  const auto add_all = [&]<class T>(T /*kind*/) {
    checksum.add_all(std::span(static_cast<const T*>(elements), count));
  };
  const std::size_t width = H5Tget_size(type);
  if (H5Tget_class(type) == H5T_STRING) {
    for (Count k = 0; k < count; ++k) {
      checksum.add(unpadded({static_cast<const char*>(elements) + k * width, width}));
    }
  } else if (H5Tget_class(type) == H5T_FLOAT) {
    add_all(double{});
  } else {
    width == sizeof(std::int32_t) ? add_all(std::int32_t{}) : add_all(std::int64_t{});
  }
}

std::uint64_t checksum_of(const Attributes& attributes) {
  std::uint64_t sum = 0;
  for (const Attribute& attribute : attributes) {
    if (attribute.name == checksum_name) continue;
    Checksum checksum;
    checksum.add(attribute.name);
    std::visit([&](const auto& value) { checksum.add(value); }, attribute.value);
    sum += checksum.own();
  }
  return sum;
}

Attribute checksum_attribute(std::uint64_t checksum) {
  return {checksum_name, static_cast<std::int64_t>(checksum)};
}

void require_checksum(const Subject& subject, const Attributes& attributes,
                      std::uint64_t checksum) {
  if (std::ranges::count(attributes, checksum_attribute(checksum)) > 0) return;
  subject.fail("the checksum does not match, so the file is damaged");
}

}  // namespace valuerank::hdf5
