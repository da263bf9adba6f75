#include "io/row_sums.hpp"

#include <algorithm>
#include <cmath>

namespace valuerank {
namespace {

bool sums_to_one_or_nothing(long double sum) {
  // The margin lets in rows such as 0.33333 three times, which are off by exactly the tolerance.
  constexpr long double tolerance = 1e-5 + 1e-14;
  return sum == 0 || std::abs(sum - 1) <= tolerance;
}

// Collective.
bool columns_sum_to_one(const Graph& graph) {
  const auto column_sums = [](const RowsView& rows, std::size_t columns) {
    Buffer<double> sums(columns, 0);
    for (Index k = 0; k < rows.entries(); ++k) sums[rows.columns[k]] += rows.values[k];
    return sums;
  };
  Buffer<double> sums = column_sums(graph.rows().local, graph.partition().owned());
  graph.halo().reduce<double>(column_sums(graph.rows().remote, graph.ghosts().size()), sums,
                              [](double& sum, double part) { sum += part; });
  return !graph.communicator().any(!std::ranges::all_of(sums, sums_to_one_or_nothing));
}

// Collective.
std::optional<Index> first_faulty_row(const Graph& graph) {
  const Partition& partition = graph.partition();
  const SplitRows rows = graph.rows();
  Index i = 0;
  while (i < rows.rows() && sums_to_one_or_nothing(graph.row_sum(i))) ++i;
  const Index first =
      graph.communicator().min(i < rows.rows() ? partition.first() + i : graph.states());
  return first < graph.states() ? std::optional(first) : std::nullopt;
}

}  // namespace

void require_stochastic_rows(const Model& model, const ReadOptions& options,
                             const std::function<std::string(const std::string&)>& place_of) {
  if (!options.require_stochastic) return;
  const Graph& graph = model.graph;
  const auto state = first_faulty_row(graph);
  if (!state) return;

  std::string id;
  double sum = 0;
  if (graph.partition().owns(*state)) {
    id = model.ids.text(*state - graph.partition().first());
    sum = static_cast<double>(graph.row_sum(*state - graph.partition().first()));
  }
  graph.communicator().broadcast(id, graph.partition().owner(*state));
  graph.communicator().broadcast(sum, graph.partition().owner(*state));
  std::string remedy = "add --normalize to scale each row to 1";
  if (columns_sum_to_one(graph)) {
    remedy = fmt::format("the columns do sum to 1, so {} --transpose",
                         options.transpose ? "leave out" : "add");
  }
  throw SharedError(Fault::bad_input,
                    fmt::format("{}: the probabilities out of state {} sum to {:.10g}, not 1; {}",
                                place_of(id), id, sum, remedy));
}

void check_row_sums(const Model& model, const std::string& source, const ReadOptions& options) {
  require_stochastic_rows(model, options, [&](const std::string& /*id*/) { return source; });
}

}  // namespace valuerank
