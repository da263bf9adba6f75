#include "pagerank/blocks/spent_rows.hpp"

namespace valuerank {
namespace {

// A Graph shows its arrays only as constants, and the owner of this one has given it up.
template <class T>
T* writable(std::span<const T> array) {
  return const_cast<T*>(array.data());
}

template <class T>
void discard_all(std::span<const T> array) {
  detail::release_pages(writable(array), writable(array) + array.size());
}

std::array<RowsView, 2> parts_of(const Graph& graph) {
  return {graph.rows().local, graph.rows().remote};
}

}  // namespace

template <class Visit>
void SpentRows::for_each_other(const RowsView& rows, Visit visit) const {
  for (Index i = 0; i < rows.rows(); ++i) {
    if (!contains(i)) visit(rows.offsets[i], rows.offsets[i + 1]);
  }
}

bool SpentRows::spend(std::span<const Index> class_of, Index chosen) {
  const SplitRows split = graph_.rows();
  Count marked = 0;
  for (Index i = 0; i < split.rows(); ++i) marked += class_of[i] == chosen ? split.length(i) : 0;
  if (2 * graph_.communicator().sum(marked) <= graph_.entries()) return false;
  class_of_ = class_of;
  spent_class_ = chosen;
  graph_.communicator().agree([&] {
    SparseRows* kept = others_.data();
    for (const RowsView& rows : parts_of(graph_)) {
      kept->reserve(0, std::min<Count>(split.entries() - marked, rows.entries()));
      for_each_other(rows, [&](Index begin, Index end) {
        for (Index k = begin; k < end; ++k) kept->add(rows.columns[k], rows.values[k]);
      });
      discard_all(rows.columns);
      discard_all(rows.values);
      ++kept;
    }
  });
  return true;
}

void SpentRows::restore_others() {
  SparseRows* kept = others_.data();
  for (const RowsView& rows : parts_of(graph_)) {
    Index next = 0;
    for_each_other(rows, [&](Index begin, Index end) {
      std::copy_n(kept->columns.data() + next, end - begin, writable(rows.columns) + begin);
      std::copy_n(kept->values.data() + next, end - begin, writable(rows.values) + begin);
      next += end - begin;
    });
    *kept++ = {};
  }
}

}  // namespace valuerank
