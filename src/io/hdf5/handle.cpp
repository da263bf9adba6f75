#include "io/hdf5/handle.hpp"

namespace valuerank::hdf5 {

void silence_error_stacks() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

Subject::Subject(Fault fault, std::string name) : fault_(fault), name_(std::move(name)) {
  silence_error_stacks();
}

Subject Subject::part(std::string_view name) const {
  return {fault_, fmt::format("{}: {}", name_, name)};
}

void Subject::fail(std::string_view cause, Count position) const {
  throw Error(fault_, fmt::format("{}: {}", name_, cause), position);
}

void Subject::fail_as_hdf5_did() const {
  // The innermost error is the most specific, unless it only tells of the search for a plugin.
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    auto& cause = *static_cast<std::string*>(text);
    if (cause.empty() && error->desc != nullptr && error->maj_num != H5E_PLUGIN) {
      cause = error->desc;
    }
    return 0;
  };
  std::string cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  fail(fmt::format("HDF5 failed: {}", cause));
}

Handle text_type(const Subject& subject, std::size_t width) {
  Handle type = subject.own(H5Tcopy(H5T_C_S1));
  subject.check(H5Tset_size(type.get(), width));
  subject.check(H5Tset_cset(type.get(), H5T_CSET_UTF8));
  if (width != H5T_VARIABLE) subject.check(H5Tset_strpad(type.get(), H5T_STR_NULLPAD));
  return type;
}

Handle parallel_access(const Subject& subject, const Communicator& communicator) {
  Handle access = subject.own(H5Pcreate(H5P_FILE_ACCESS));
  subject.check(H5Pset_fapl_mpio(access.get(), communicator.handle(), MPI_INFO_NULL));
  return access;
}

Slice::Slice(const Subject& subject, const Handle& dataset, hsize_t first, hsize_t count)
    : in_memory(subject.own(H5Screate_simple(1, &count, nullptr))),
      in_file(subject.own(H5Dget_space(dataset.get()))) {
  subject.check(
      H5Sselect_hyperslab(in_file.get(), H5S_SELECT_SET, &first, nullptr, &count, nullptr));
}

}  // namespace valuerank::hdf5
