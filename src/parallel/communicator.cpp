#include "valuerank/parallel/communicator.hpp"

#include <cstdlib>
#include <cstring>
#include <limits>

#include "valuerank/parallel/traffic.hpp"
#include "valuerank/parallel/transfers.hpp"

namespace valuerank {
namespace {

void count_collective(int ranks) { own_traffic().collectives += ranks > 1 ? 1 : 0; }

void count_all_to_all(int ranks) {
  count_collective(ranks);
  own_traffic().all_to_alls += ranks > 1 ? 1 : 0;
}

}  // namespace

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  MPI_Comm_rank(handle, &rank_);
  MPI_Comm_size(handle, &size_);
}

void Communicator::barrier() const {
  count_collective(size_);
  MPI_Barrier(handle_);
}

Count Communicator::sum_before(Count value) const {
  sum_each_before({&value, 1});
  return value;
}

void Communicator::sum_each_before(std::span<Count> values) const {
  count_collective(size_);
  MPI_Exscan(MPI_IN_PLACE, values.data(), checked_cast<int>(values.size(), "the length of a scan"),
             MPI_INT64_T, MPI_SUM, handle_);
  if (rank_ == 0) std::ranges::fill(values, 0);
}

void Communicator::broadcast(std::string& text, int root) const {
  std::size_t length = text.size();
  broadcast(length, root);
  text.resize(length);
  broadcast_bytes(text.data(), length, root);
}

std::vector<std::string> Communicator::gather_texts(std::span<const std::string> texts) const {
  std::string own;
  for (const std::string& text : texts) {
    const std::size_t length = text.size();
    own.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  }
  const std::vector<int> sizes = gather_all(static_cast<int>(own.size()));
  std::vector<int> starts{0};
  for (const Count size : sizes) {
    starts.push_back(checked_cast<int>(starts.back() + size, "the length of a gathering"));
  }
  std::string all(starts.back(), '\0');
  count_collective(size_);
  MPI_Allgatherv(own.data(), sizes[rank_], MPI_CHAR, all.data(), sizes.data(), starts.data(),
                 MPI_CHAR, handle_);
  std::vector<std::string> gathered;
  for (std::size_t place = 0, length = 0; place < all.size(); place += sizeof(length) + length) {
    std::memcpy(&length, &all[place], sizeof(length));
    gathered.push_back(all.substr(place + sizeof(length), length));
  }
  return gathered;
}

void Communicator::agree(const std::function<void()>& work) const {
  std::optional<Error> failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = current_error();
  }

  constexpr Count none = std::numeric_limits<Count>::max();
  const Count own = failure ? std::min(failure->position(), none - 1) : none;
  const Count position = min(own);
  if (position == none) return;

  const int reporter = min(own == position ? rank_ : size_);
  Fault fault = failure ? failure->fault() : Fault::internal;
  std::string message = failure ? failure->what() : "";
  broadcast(fault, reporter);
  broadcast(message, reporter);
  throw SharedError(fault, message, position);
}

void Communicator::abort(int status) const {
  MPI_Abort(handle_, status);
  std::_Exit(status);
}

void Communicator::reduce(void* values, std::size_t count, MPI_Datatype type,
                          MPI_Op operation) const {
  if (size_ == 1) return;
  count_collective(size_);
  MPI_Allreduce(MPI_IN_PLACE, values, checked_cast<int>(count, "the length of a reduction"), type,
                operation, handle_);
}

void Communicator::gather_all_bytes(const void* value, std::size_t bytes, void* all) const {
  const int count = static_cast<int>(bytes);
  count_collective(size_);
  MPI_Allgather(value, count, MPI_BYTE, all, count, MPI_BYTE, handle_);
}

void Communicator::broadcast_bytes(void* data, std::size_t bytes, int root) const {
  count_collective(size_);
  MPI_Bcast(data, checked_cast<int>(bytes, "the length of a broadcast"), MPI_BYTE, root, handle_);
}

std::vector<Count> Communicator::incoming_offsets(std::span<const Count> offsets) const {
  std::vector<Count> counts(size_);
  for (int r = 0; r < size_; ++r) counts[r] = offsets[r + 1] - offsets[r];
  std::vector<Count> incoming(size_ + 1, 0);
  count_all_to_all(size_);
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, incoming.data() + 1, 1, MPI_INT64_T, handle_);
  for (int r = 0; r < size_; ++r) incoming[r + 1] += incoming[r];
  return incoming;
}

void Communicator::exchange_bytes(const void* items, std::span<const Count> offsets, void* received,
                                  std::span<const Count> received_offsets,
                                  std::size_t item_bytes) const {
  Transfers transfers(*this, 0);
  for (int r = 0; r < size_; ++r) {
    const std::span from(static_cast<const std::byte*>(items) + offsets[r] * item_bytes,
                         (offsets[r + 1] - offsets[r]) * item_bytes);
    const std::span to(static_cast<std::byte*>(received) + received_offsets[r] * item_bytes,
                       (received_offsets[r + 1] - received_offsets[r]) * item_bytes);
    if (r == rank_) {
      std::ranges::copy(from, to.begin());
    } else {
      transfers.receive(to, r);
      transfers.send(from, r);
    }
  }
  transfers.wait();
}

}  // namespace valuerank
