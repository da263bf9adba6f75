#include "valuerank/parallel/partitioner.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "valuerank/parallel/petsc.hpp"

namespace valuerank {
namespace {

// For PETSc to own. It is never null, which PT-Scotch would take for weights that one rank lacks.
template <class T>
Index* petsc_copy(std::span<const T> items) {
  Index* copy = nullptr;
  check_petsc(PetscMalloc1(items.size() + 1, &copy));
  std::ranges::transform(items, copy, [](T item) { return static_cast<Index>(item); });
  return copy;
}

MatHandle adjacency_matrix(const Partition& partition, SparseRows edges) {
  Index* offsets = nullptr;
  Index* columns = nullptr;
  Index* weights = nullptr;
  partition.communicator().agree([&] {
    weights = petsc_copy<double>(edges.values);
    release(edges.values);
    offsets = petsc_copy<Index>(edges.offsets);
    columns = petsc_copy<Index>(edges.columns);
    edges = {};
  });
  MatHandle matrix;
  check_petsc(MatCreateMPIAdj(partition.communicator().handle(), partition.owned(),
                              partition.states(), offsets, columns, weights, matrix.out()));
  return matrix;
}

}  // namespace

void require_scotch() {
#ifdef PETSC_HAVE_PTSCOTCH
  // PETSc hands its indices over as they are. Debian's 64-bit build loads a 32-bit PT-Scotch.
  void* size_of_number = nullptr;
  check_petsc(PetscDLSym(nullptr, "SCOTCH_numSizeof", &size_of_number));
  const int bytes = size_of_number != nullptr ? reinterpret_cast<int (*)()>(size_of_number)()
                                              : int{sizeof(Index)};
  if (bytes == sizeof(Index)) return;
  throw SharedError(Fault::usage,
                    fmt::format("--partition scotch: this PETSc has {}-bit indices "
                                "and its PT-Scotch {}-bit ones; use --partition blocks",
                                8 * sizeof(Index), 8 * bytes));
#else
  throw SharedError(Fault::usage,
                    "--partition scotch: this PETSc was built without PT-Scotch; configure it with "
                    "--download-ptscotch, or use --partition blocks");
#endif
}

void require_scotch_can_count(Count total_load) {
  // It counts each edge from both ends, in sums over all ranks.
  constexpr Count limit = std::numeric_limits<Index>::max() / 2;
  if (total_load <= limit) return;
  throw SharedError(
      Fault::bad_input,
      fmt::format("--partition scotch: the transitions and twice the states come to {}, and this "
                  "build's PT-Scotch takes {}; use --partition blocks, or 64-bit indices",
                  total_load, limit));
}

Buffer<int> scotch_ranks(const Partition& partition, SparseRows edges,
                         std::span<const Index> loads) {
  // Each rank would otherwise start a thread for every core that it can see.
  setenv("SCOTCH_PTHREAD_NUMBER", "1", 0);
  const MatHandle adjacency = adjacency_matrix(partition, std::move(edges));
  PetscHandle<MatPartitioning, MatPartitioningDestroy> partitioning;
  check_petsc(MatPartitioningCreate(partition.communicator().handle(), partitioning.out()));
  check_petsc(MatPartitioningSetAdjacency(partitioning.get(), adjacency.get()));
  check_petsc(MatPartitioningSetType(partitioning.get(), MATPARTITIONINGPTSCOTCH));
  check_petsc(MatPartitioningSetVertexWeights(partitioning.get(), petsc_copy(loads)));
  check_petsc(MatPartitioningSetUseEdgeWeights(partitioning.get(), PETSC_TRUE));
  check_petsc(MatPartitioningSetFromOptions(partitioning.get()));
  PetscHandle<IS, ISDestroy> parts;
  check_petsc(MatPartitioningApply(partitioning.get(), parts.out()));

  const Index* part_of = nullptr;
  check_petsc(ISGetIndices(parts.get(), &part_of));
  Buffer<int> ranks(part_of, part_of + partition.owned());
  check_petsc(ISRestoreIndices(parts.get(), &part_of));
  partition.communicator().agree([&] {
    const int size = partition.communicator().size();
    if (std::ranges::all_of(ranks, [=](int rank) { return rank >= 0 && rank < size; })) return;
    throw Error(Fault::usage, "the partitioner made more parts than there are ranks");
  });
  return ranks;
}

}  // namespace valuerank
