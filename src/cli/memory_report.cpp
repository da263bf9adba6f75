#include "cli/memory_report.hpp"

#include <array>

#include "pagerank/spare_memory.hpp"
#include "valuerank/parallel/memory.hpp"

namespace valuerank {
namespace {

struct Line {
  Job job;
  const char* key;  // Between `estimated_` and `memory_bytes` or `ranks`.
  const char* title;
};

constexpr std::array for_chains{
    Line{Job::discounted, "", "evaluate with a discount, pagerank, classes"},
    Line{Job::undiscounted, "undiscounted_", "evaluate under another criterion"},
    Line{Job::stationary, "stationary_", "stationary"},
    Line{Job::verify_undiscounted, "verify_", "verify for those two"}};
constexpr std::array for_mdps{
    Line{Job::solve_discounted, "", "solve with a discount"},
    Line{Job::solve_undiscounted, "undiscounted_", "solve under another criterion"},
    Line{Job::verify_undiscounted, "verify_", "verify for that"}};

}  // namespace

void describe_needs(const Communicator& communicator, const Arguments& arguments,
                    const ModelSize& size, Summary& summary) {
  const double per_rank = bytes_to_plan_for(arguments);
  // Some files take more while they are read than any solve.
  const auto reading = static_cast<double>(communicator.sum(own_peak_memory()));
  summary.say(fmt::format("memory, on ranks with {} each:", in_units(per_rank)));
  const bool is_mdp = size.rows > size.states;
  for (const Line& line : is_mdp ? std::span<const Line>(for_mdps) : for_chains) {
    const int needed = std::max(estimate_ranks(line.job, size, per_rank),
                                static_cast<int>(reading / per_rank) + 1);
    const int ranks = std::max(needed, communicator.size());
    const double bytes = std::max(estimate_memory(line.job, size, ranks).enough, reading);
    summary.add(fmt::format("estimated_{}memory_bytes", line.key),
                static_cast<Count>(std::min(bytes, 0x1p62)));
    summary.add(fmt::format("estimated_{}ranks", line.key), Count{needed});
    summary.say(fmt::format("  {}: up to {} on {}{}", line.title, in_units(bytes),
                            counted(ranks, "rank"),
                            ranks > needed ? fmt::format(", though {} would do", needed) : ""));
  }
  const double states = size.states;
  const double more = multigrid_bytes(size.transitions * states / std::max(size.rows, 1.0), states);
  summary.add("estimated_multigrid_extra_bytes", static_cast<Count>(std::min(more, 0x1p62)));
  summary.say(fmt::format(
      "  and {} more for multigrid, on a mesh with a discount from 0.998 or none", in_units(more)));
}

}  // namespace valuerank
