#include "valuerank/parallel/transfers.hpp"

#include <algorithm>

#include "valuerank/parallel/traffic.hpp"

namespace valuerank {
namespace {

// MPI counts in int, so a longer message goes in pieces.
constexpr std::size_t longest_piece = std::size_t{1} << 30U;

int piece_at(std::size_t start, std::size_t size) {
  return static_cast<int>(std::min(longest_piece, size - start));
}

}  // namespace

void Transfers::send(std::span<const std::byte> bytes, int rank) {
  if (rank != communicator_.rank() && !bytes.empty()) {
    own_traffic().bytes += std::ssize(bytes);
    ++own_traffic().messages;
  }
  for (std::size_t start = 0; start < bytes.size(); start += longest_piece) {
    MPI_Isend(&bytes[start], piece_at(start, bytes.size()), MPI_BYTE, rank, tag_,
              communicator_.handle(), &requests_.emplace_back());
  }
}

void Transfers::receive(std::span<std::byte> bytes, int rank) {
  for (std::size_t start = 0; start < bytes.size(); start += longest_piece) {
    MPI_Irecv(&bytes[start], piece_at(start, bytes.size()), MPI_BYTE, rank, tag_,
              communicator_.handle(), &requests_.emplace_back());
  }
}

void Transfers::progress() {
  if (requests_.empty()) return;
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  if (done != 0) requests_.clear();
}

void Transfers::wait() {
  if (requests_.empty()) return;
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

}  // namespace valuerank
