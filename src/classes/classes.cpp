#include "valuerank/classes/classes.hpp"

#include <optional>

#include "classes/leaders.hpp"
#include "classes/numbering.hpp"
#include "classes/quotient.hpp"
#include "classes/regions.hpp"
#include "classes/search.hpp"
#include "classes/tarjan.hpp"

namespace valuerank {
namespace scc {
namespace {

// Collective. The classes of rows that the first rank holds, handed out under `partition`.
Classes solve_on_first_rank(std::span<const Index> offsets, std::span<const Index> targets,
                            const Partition& partition,
                            std::span<const std::uint8_t> stopped = {}) {
  const Communicator& communicator = partition.communicator();
  Classes result;
  communicator.agree([&] { result = number_classes(tarjan(offsets, targets, 0, stopped)); });
  const Partition whole = gathered(partition);
  for (Buffer<Index>* column : {&result.class_of, &result.level, &result.size}) {
    *column = whole.move_to(partition, std::move(*column));
  }
  for (Index* total : {&result.count, &result.recurrent_count, &result.largest}) {
    communicator.broadcast(*total);
  }
  return result;
}

// Collective. Merges the nodes into classes and returns their levels, unless a search needs more
// than `most_rounds`.
std::optional<Buffer<Index>> condense(Quotient& quotient, Count gather_bytes, Count most_rounds) {
  std::optional<Buffer<Index>> leaders = find_leaders(quotient.graph(), gather_bytes, most_rounds);
  if (!leaders) return std::nullopt;
  quotient.merge(std::move(*leaders));

  const Digraph& acyclic = quotient.graph();
  if (!fits(acyclic, gather_bytes)) return depths(reversed(acyclic), most_rounds);
  const Digraph whole = gathered(acyclic);
  return solve_on_first_rank(whole.offsets, whole.targets, acyclic.partition).level;
}

Classes solve_distributed(const Graph& graph, const ClassOptions& options) {
  const Count gather_bytes = options.gather_bytes;
  Quotient quotient = Quotient::of(graph, options.stopped);
  // Enough to cross a torus. Regrouping takes about as many, so it pays only for deeper graphs.
  const Count patience = 2 * Count{region_size(quotient.graph())} + graph.communicator().size();
  std::optional<Buffer<Index>> levels = condense(quotient, gather_bytes, patience);
  if (!levels) {
    quotient.regroup();
    levels = condense(quotient, gather_bytes, unlimited);
  }
  return number_classes(graph.partition(), quotient.node_of(), quotient.graph().partition, *levels);
}

}  // namespace
}  // namespace scc

Classes find_classes(const Graph& graph, const ClassOptions& options) {
  using namespace scc;
  const Partition& states = graph.partition();
  if (graph.communicator().size() == 1) {
    const RowsView rows = graph.rows().local;
    return solve_on_first_rank(rows.offsets, rows.columns, states, options.stopped);
  }
  if (fits(graph.states(), graph.entries(), options.gather_bytes)) {
    const Digraph whole = project(graph, gathered(states), owned_nodes(states), options.stopped);
    return solve_on_first_rank(whole.offsets, whole.targets, states);
  }
  return solve_distributed(graph, options);
}

}  // namespace valuerank
