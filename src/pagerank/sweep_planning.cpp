#include "pagerank/sweep_planning.hpp"

#include <algorithm>
#include <bit>

#include "valuerank/kernels/vectors.hpp"

namespace valuerank {
namespace {

constexpr int least_block_bits = 6;

int choose_stages(const System& system, const Tuning& tuning) {
  const int ranks = system.communicator().size();
  if (ranks == 1) return 1;
  const Count affordable = system.active_entries() / ranks / tuning.stage_entries;
  // The entries between near stages of different ranks cost passes. So even a small part has
  // enough stages to keep the passes near those of one rank.
  constexpr Count enough_stages = 12;
  const Count blocks = (system.active_states() / ranks) >> least_block_bits;
  const Count fewest = std::min(enough_stages, blocks);
  return static_cast<int>(std::clamp<Count>(std::max(affordable, fewest), 1, tuning.most_stages));
}

int choose_block_bits(Index rows, int stages, bool banded) {
  // With some 16 blocks, few entries are left in the slower tiles that must be swept in order.
  const auto share = static_cast<std::size_t>(rows / std::max(stages, 16));
  const int bits = static_cast<int>(std::bit_width(share * 3 / 2)) - 1;
  // Diagonals work on a block several times over, so it should stay in a near cache. Tiles gain
  // from blocks as large as their 16-bit places allow.
  return std::clamp(bits, stages == 1 ? 11 : least_block_bits, banded ? 13 : 16);
}

// Stages of about equal work.
std::vector<Index> cut_stages(const SplitRows& matrix, int block_bits, int stages) {
  const auto blocks = static_cast<Index>(padded(matrix.rows(), 1 << block_bits) >> block_bits);
  const auto cost_before = [&](Count half_blocks) {
    const Count row = std::min<Count>(half_blocks << (block_bits - 1), matrix.rows());
    return row + matrix.local.offsets[row] + matrix.remote.offsets[row];
  };
  const Count total = cost_before(Count{2} * blocks);
  std::vector<Index> starts;
  Index block = 0;
  for (int stage = 0; stage < stages; ++stage) {
    while (block < blocks && cost_before(Count{2} * block + 1) * stages < total * stage) ++block;
    starts.push_back(block);
  }
  starts.push_back(blocks);
  return starts;
}

Relay plan_relay(const Communicator& communicator,
                 const std::vector<std::vector<SweepTraffic::Parcel>>& parcels, Count value_bytes) {
  const auto stages = static_cast<int>(parcels.size());
  std::vector<Relay::Message> messages;
  for (int stage = 0; stage < stages; ++stage) {
    for (const auto& [rank, first, end] : parcels[stage]) {
      messages.push_back({stage, communicator.rank(), rank, (end - first) * value_bytes});
    }
  }
  return {communicator, stages, messages};
}

}  // namespace

SweepTraffic plan_sweeps(const System& system, bool banded, Count value_bytes,
                         const Tuning& tuning) {
  const Communicator& communicator = system.communicator();
  const int stages = choose_stages(system, tuning);
  const int bits =
      tuning.block_bits > 0 ? tuning.block_bits : choose_block_bits(system.owned(), stages, banded);
  std::vector<Index> starts = cut_stages(system.equation().matrix, bits, stages);

  // Each rank tells its neighbours how many of their ghosts fall in each of its stages.
  const std::span links = system.halo().links();
  const std::span shared = system.halo().shared();
  std::vector<std::vector<SweepTraffic::Parcel>> parcels(stages);
  std::vector<std::vector<Index>> told(links.size());
  std::vector<std::vector<Index>> heard(links.size(), std::vector<Index>(stages));
  Transfers transfers(communicator, Halo::tag);
  for (std::size_t k = 0; k < links.size(); ++k) {
    Count first = links[k].first_shared;
    for (int stage = 0; stage < stages; ++stage) {
      const Count end =
          std::lower_bound(shared.begin() + first, shared.begin() + links[k].end_shared,
                           Count{starts[stage + 1]} << bits) -
          shared.begin();
      if (end > first) parcels[stage].push_back({links[k].rank, first, end});
      told[k].push_back(static_cast<Index>(end - std::exchange(first, end)));
    }
    transfers.receive(std::as_writable_bytes(std::span(heard[k])), links[k].rank);
    transfers.send(std::as_bytes(std::span(told[k])), links[k].rank);
  }
  transfers.wait();

  std::vector<SweepPlan::GhostRun> runs;
  std::vector<int> run_owners;
  for (std::size_t k = 0; k < links.size(); ++k) {
    Index first = links[k].first_ghost;
    for (int stage = 0; stage < stages; first += heard[k][stage++]) {
      if (heard[k][stage] == 0) continue;
      runs.push_back({first, first + heard[k][stage], stage});
      run_owners.push_back(links[k].rank);
    }
  }
  Relay relay = plan_relay(communicator, parcels, value_bytes);
  return {{bits, std::move(starts), std::move(runs)},
          std::move(parcels),
          std::move(run_owners),
          std::move(relay)};
}

}  // namespace valuerank
