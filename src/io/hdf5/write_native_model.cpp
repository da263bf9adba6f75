#include "io/hdf5/writer.hpp"
#include "valuerank/io/native_model.hpp"

namespace valuerank {
namespace {

void write_transitions(hdf5::Writer& file, const Graph& graph) {
  const SplitRows rows = graph.rows();
  const Count entries = rows.entries();
  const Count earlier = graph.communicator().sum_before(entries);
  const bool leads = graph.communicator().rank() == 0;
  file.write<Count>("/transitions/indptr", Count{rows.rows()} + (leads ? 1 : 0), [&](auto put) {
    if (leads) put(0);
    Count end = earlier;
    for (Index i = 0; i < rows.rows(); ++i) put(end += rows.length(i));
  });
  file.write<Index>("/transitions/indices", entries, [&](auto put) {
    for (Index i = 0; i < rows.rows(); ++i) {
      graph.for_each_entry(i, [&](Index column, double /*weight*/) { put(column); });
    }
  });
  file.write<double>("/transitions/data", entries, [&](auto put) {
    for (Index i = 0; i < rows.rows(); ++i) {
      graph.for_each_entry(i, [&](Index /*column*/, double weight) { put(weight); });
    }
  });
}

// Collective.
bool counts_from_zero(const StateIds& ids, const Partition& partition) {
  bool counts = !ids.named();
  for (Index i = 0; counts && i < partition.owned(); ++i) {
    counts = ids.number(i) == partition.first() + i;
  }
  return !partition.communicator().any(!counts);
}

}  // namespace

void write_native_model(const std::string& path, const Model& model) {
  const Partition& partition = model.graph.partition();
  hdf5::Writer file(partition.communicator(), path);
  write_transitions(file, model.graph);
  if (model.rewards) file.write("/rewards", std::span<const double>(*model.rewards));
  if (!counts_from_zero(model.ids, partition)) {
    file.write_ids("/states", model.ids, partition.owned());
  }
  file.commit({});
}

}  // namespace valuerank
