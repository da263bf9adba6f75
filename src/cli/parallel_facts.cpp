#include "cli/parallel_facts.hpp"

#include <fmt/format.h>

namespace valuerank {

ParallelFacts describe_cut(const Graph& graph) {
  const Communicator& communicator = graph.communicator();
  const SplitRows rows = graph.rows();
  const auto cut = communicator.sum<Count>(rows.remote.entries());
  const Count load = rows.entries() + Partition::state_cost * graph.partition().owned();
  const Count all_loads = communicator.sum(load);
  const Count ghosts = std::ssize(graph.ghosts());
  const auto ratio = [](Count part, Count whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<Count>(whole, 1));
  };
  const double imbalance =
      std::max(1.0, ratio(communicator.max(load) * communicator.size(), all_loads));
  return {{{"edge_cut", cut},
           {"imbalance", imbalance},
           {"ghosts", communicator.sum(ghosts)},
           {"rank_ghosts", communicator.max(ghosts)},
           {"rank_neighbours", communicator.max<Count>(std::ssize(graph.halo().links()))}},
          fmt::format("edge cut {} ({:.1f}% of the transitions), imbalance {:.2f}", cut,
                      100 * ratio(cut, graph.entries()), imbalance)};
}

ParallelFacts describe_traffic(const Communicator& communicator, const Traffic& own) {
  const Count bytes = communicator.sum(own.bytes);
  const Count messages = communicator.sum(own.messages);
  const Count collectives = communicator.max(own.collectives);
  return {{{"bytes_sent", bytes},
           {"messages", messages},
           {"collectives", collectives},
           {"all_to_alls", communicator.max(own.all_to_alls)},
           {"rank_bytes_sent", communicator.max(own.bytes)},
           {"rank_messages", communicator.max(own.messages)}},
          fmt::format("sent {:.3f} MB in {} messages, with {} collectives",
                      static_cast<double>(bytes) / 1e6, messages, collectives)};
}

}  // namespace valuerank
