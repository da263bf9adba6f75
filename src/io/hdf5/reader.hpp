#pragma once

#include "io/hdf5/dataset.hpp"
#include "io/hdf5/short_path.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank::hdf5 {

/// Collective. Whether `path` is an HDF5 file, by its content. A missing file is not.
bool is_hdf5(const Communicator& communicator, const std::string& path);

/// Whether users may write a file themselves, or change ours, with h5py or the like. If so, only
/// one that is as this program left it must match its checksums.
enum class Edits { allowed, refused };

/// An HDF5 file that all ranks read, each at its own pace. Failures count as bad input. Only
/// opening, closing and `read_whole` are collective.
class Reader {
 public:
  using Read = std::function<void(const Dataset&)>;

  /// Refuses a file from a later version of this program.
  Reader(const Communicator& communicator, const std::string& path, Edits edits = Edits::allowed);

  /// These take a name from the root on, such as "/transitions/data".
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Dataset dataset(const std::string& name) const;
  /// Collective. Calls `read`, in which the ranks together read each element just once and do not
  /// communicate. Refuses a dataset that fails its checksum.
  void read_whole(const std::string& name, const Read& read) const;
  void read_whole_if_present(const std::string& name, const Read& read) const;
  /// The names in a group, which may be missing. Refuses more than `most`.
  [[nodiscard]] std::vector<std::string> members(const std::string& group, std::size_t most) const;

  [[nodiscard]] const Attributes& attributes() const { return attributes_; }

 private:
  Communicator communicator_;
  Subject subject_;
  ShortPath path_;
  Handle file_;
  bool checked_ = false;
  Attributes attributes_;
};

}  // namespace valuerank::hdf5
