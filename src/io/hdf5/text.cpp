#include "io/hdf5/text.hpp"

#include <memory>
#include <vector>

namespace valuerank::hdf5 {

void read_texts(const Subject& subject, const Handle& stored_type, hsize_t count,
                const std::function<void(hid_t, void*)>& read,
                const std::function<void(std::string_view)>& take) {
  // A copy, because HDF5 does not convert between ASCII and UTF-8.
  const Handle type = subject.own(H5Tcopy(stored_type.get()));
  if (subject.check(H5Tis_variable_str(type.get())) > 0) {
    std::vector<char*> texts(count);
    std::vector<std::unique_ptr<char, decltype(&H5free_memory)>> owners;
    owners.reserve(count);
    read(type.get(), texts.data());
    for (char* text : texts) owners.emplace_back(text, H5free_memory);
    for (const char* text : texts) take(text != nullptr ? text : "");
    return;
  }
  subject.check(H5Tset_strpad(type.get(), H5T_STR_NULLPAD));
  const std::size_t width = H5Tget_size(type.get());
  std::vector<char> letters(count * width);
  read(type.get(), letters.data());
  for (hsize_t k = 0; k < count; ++k) take(unpadded({letters.data() + k * width, width}));
}

}  // namespace valuerank::hdf5
