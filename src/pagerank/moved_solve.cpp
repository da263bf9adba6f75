#include "pagerank/moved_solve.hpp"

#include "pagerank/kept.hpp"

namespace valuerank {
namespace {

// Holds the vectors under the matrix's partition, and leaves saving to the real checkpoint.
class MovedCheckpoint : public Checkpoint {
 public:
  MovedCheckpoint(const Partition& partition, Checkpoint* real)
      : Checkpoint(partition.communicator(), partition.owned()), real_(real) {}

  Call call() override { return real_->call(); }
  void answer(Call call) override { real_->answer(call); }

 private:
  Checkpoint* real_;
};

}  // namespace

Solution solve_moved(const Partition& home, const Graph& matrix, Unknowns unknowns, double factor,
                     std::span<const double> b, Buffer<double> start, SolverOptions options) {
  const Partition& away = matrix.partition();
  if (away == home)
    return solve_fixed_point(matrix, unknowns, factor, b, std::move(start), options);

  MovedCheckpoint moved(away, options.checkpoint);
  const Kept kept(options.checkpoint, "value", start.size(), [&](std::span<double> x) {
    std::ranges::copy(away.move_to(home, moved.collect("value")), x.begin());
  });
  if (std::optional<Buffer<double>> earlier = kept.recall()) start = std::move(*earlier);
  if (options.checkpoint != nullptr) options.checkpoint = &moved;
  const Buffer<double> moved_b = home.move_to(away, Buffer<double>(b.begin(), b.end()));
  start = home.move_to(away, std::move(start));
  Solution solution =
      solve_fixed_point(matrix, unknowns, factor, moved_b, std::move(start), options);
  kept.settle();
  solution.values = away.move_to(home, std::move(solution.values));
  return solution;
}

}  // namespace valuerank
