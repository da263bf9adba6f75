#include "io/hdf5/attributes.hpp"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <sstream>

#include "io/hdf5/text.hpp"

namespace valuerank::hdf5 {
namespace {

constexpr const char* copy_name = "copy_of_texts";

void write_scalar(const Subject& subject, const Handle& owner, const char* name, hid_t type,
                  const void* value) {
  const Handle scalar = subject.own(H5Screate(H5S_SCALAR));
  const Handle stored =
      subject.own(H5Acreate2(owner.get(), name, type, scalar.get(), H5P_DEFAULT, H5P_DEFAULT));
  subject.check(H5Awrite(stored.get(), type, value));
}

// HDF5 has no booleans. This is h5py's convention.
Handle boolean_type(const Subject& subject) {
  Handle type = subject.own(H5Tenum_create(H5T_NATIVE_INT8));
  for (const std::int8_t value : {0, 1}) {
    subject.check(H5Tenum_insert(type.get(), value == 0 ? "FALSE" : "TRUE", &value));
  }
  return type;
}

std::optional<Attribute::Value> read_value(const Subject& subject, const Handle& attribute,
                                           Texts texts) {
  const Handle space = subject.own(H5Aget_space(attribute.get()));
  if (H5Sget_simple_extent_npoints(space.get()) != 1) return std::nullopt;
  const auto read = [&](hid_t type, void* memory) {
    subject.check(H5Aread(attribute.get(), type, memory));
  };
  const auto read_number = [&](auto number) {
    read(number_type<decltype(number)>(), &number);
    return number;
  };
  const Handle type = subject.own(H5Aget_type(attribute.get()));
  switch (H5Tget_class(type.get())) {
    case H5T_ENUM:
      return read_number(std::int64_t{}) != 0;
    case H5T_INTEGER:
      return read_number(std::int64_t{});
    case H5T_FLOAT:
      return read_number(double{});
    case H5T_STRING: {
      if (texts == Texts::copies && H5Tis_variable_str(type.get()) > 0) return std::nullopt;
      std::string value;
      read_texts(subject, type, 1, read, [&](std::string_view text) { value = text; });
      return value;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

void write_attribute(const Subject& subject, const Handle& owner, const Attribute& attribute) {
  const auto write = [&](hid_t type, const void* value) {
    write_scalar(subject, owner, attribute.name.c_str(), type, value);
  };
  const auto write_value = [&]<class T>(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      const std::int8_t byte = value ? 1 : 0;
      write(boolean_type(subject).get(), &byte);
    } else if constexpr (std::is_same_v<T, std::string>) {
      const char* text = value.c_str();
      write(text_type(subject, H5T_VARIABLE).get(), &text);
    } else {
      write(number_type<T>(), &value);
    }
  };
  std::visit(write_value, attribute.value);
}

void write_copy_of_texts(const Subject& subject, const Handle& owner,
                         const Attributes& attributes) {
  std::ostringstream stream;
  for (const Attribute& attribute : attributes) {
    const auto* text = std::get_if<std::string>(&attribute.value);
    if (text != nullptr) stream << std::quoted(attribute.name) << std::quoted(*text);
  }
  const std::string copy = stream.str();
  if (copy.empty()) return;
  write_scalar(subject, owner, copy_name, text_type(subject, copy.size()).get(), copy.data());
}

Attributes read_attributes(const Subject& subject, const Handle& owner, Texts texts) {
  const auto list = [](hid_t /*owner*/, const char* name, const H5A_info_t* /*info*/, void* names) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return herr_t{0};
  };
  std::vector<std::string> names;
  subject.check(H5Aiterate2(owner.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, list, &names));
  Attributes attributes;
  for (const std::string& name : names) {
    const Handle attribute = subject.own(H5Aopen(owner.get(), name.c_str(), H5P_DEFAULT));
    if (auto value = read_value(subject, attribute, texts)) attributes.push_back({name, *value});
  }
  std::istringstream copy(find_attribute<std::string>(attributes, copy_name).value_or(""));
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == copy_name; });
  if (texts == Texts::originals) return attributes;
  for (std::string name, text; copy >> std::quoted(name) >> std::quoted(text);) {
    attributes.push_back({name, text});
  }
  std::ranges::sort(attributes, {}, &Attribute::name);
  return attributes;
}

}  // namespace valuerank::hdf5
