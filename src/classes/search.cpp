#include "classes/search.hpp"

namespace valuerank::scc {

std::optional<Buffer<Index>> depths(const Digraph& graph, Count most_rounds) {
  // A node's depth is final once it has heard along every edge that ends at it.
  Buffer<Index> awaited(graph.owned(), 0);
  auto mail =
      make_mail<Index>(graph.partition, [&](Index node, Index edges) { awaited[node] += edges; });
  for (const Index target : graph.targets) mail.post(target, 1);
  mail.finish();

  Buffer<Index> depth(graph.owned(), 0);
  Buffer<Index> sources;
  for (Index node = 0; node < graph.owned(); ++node) {
    if (awaited[node] == 0) sources.push_back(node);
  }
  const bool finished = spread(
      graph, std::move(sources), most_rounds, [&](Index node) { return depth[node] + 1; },
      [&](Index node, Index length) {
        depth[node] = std::max(depth[node], length);
        return --awaited[node] == 0;
      });
  if (!finished) return std::nullopt;
  for (Index node = 0; node < graph.owned(); ++node) {
    if (awaited[node] > 0) depth[node] = none;
  }
  return depth;
}

}  // namespace valuerank::scc
