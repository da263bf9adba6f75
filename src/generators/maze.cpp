#include <array>
#include <cmath>

#include "generators/family.hpp"
#include "generators/shuffle.hpp"

namespace valuerank::generators {
namespace {

struct Move {
  std::string_view name;
  Index down;
  Index right;
};

// Clockwise, so that a move slips into its neighbours here.
constexpr std::array<Move, 4> moves{
    {{"north", -1, 0}, {"east", 0, 1}, {"south", 1, 0}, {"west", 0, -1}}};
constexpr Index move_count = moves.size();
constexpr double ahead = 0.8;
constexpr double sideways = 0.1;

// Cells count by rows from the north-west, and the goal is the last.
class Grid {
 public:
  Grid(Index side, const Settings& settings)
      : side_(side), wall_share_(settings.at("walls")), seed_(settings) {}

  [[nodiscard]] Index goal() const { return side_ * side_ - 1; }

  [[nodiscard]] Index after(Index cell, const Move& move) const {
    const Index row = cell / side_ + move.down;
    const Index column = cell % side_ + move.right;
    if (row < 0 || row == side_ || column < 0 || column == side_) return cell;
    return is_wall(row, column) ? cell : row * side_ + column;
  }

 private:
  // The goal's row is free, so that the goal is never walled in.
  [[nodiscard]] bool is_wall(Index row, Index column) const {
    return row + 1 < side_ &&
           seed_.random(Purpose::walls, row * side_ + column).uniform() < wall_share_;
  }

  Index side_;
  double wall_share_;
  Seed seed_;
};

constexpr Index outcomes = 3;

ModelSize size(const Settings& settings) {
  return ModelSize::uniform(std::pow(side_of(settings), 2), move_count, outcomes,
                            settings.at("shuffle"));
}

Model build(const Communicator& communicator, const Settings& settings) {
  const Partition partition = share_states(communicator, size(settings));
  const Grid grid(static_cast<Index>(side_of(settings)), settings);
  const Shuffle shuffle(partition.states(), Seed(settings).random(Purpose::shuffle, 0));
  const bool shuffled = settings.at("shuffle") != 0;
  const auto state_of = [&](Index cell) { return shuffled ? shuffle.forward(cell) : cell; };
  const Index goal = state_of(grid.goal());

  std::array<Index, move_count> next{};
  const auto fill_row = [&](Index state, Index action, SparseRows& rows) {
    if (state == goal) {
      rows.add(goal, 1);
      return 0.0;
    }
    if (action == 0) {
      const Index cell = shuffled ? shuffle.backward(state) : state;
      for (Index k = 0; k < move_count; ++k) next[k] = state_of(grid.after(cell, moves[k]));
    }
    rows.add(next[action], ahead);
    rows.add(next[(action + 1) % move_count], sideways);
    rows.add(next[(action + move_count - 1) % move_count], sideways);
    return -1.0;
  };
  Model model = make_mdp(partition, move_count, outcomes, fill_row);
  communicator.agree([&] {
    model.choices->name_rows([](Index row) { return std::string(moves[row % move_count].name); });
    Buffer<Index>& goals = model.labels["goal"];
    if (partition.owns(goal)) goals.push_back(goal - partition.first());
  });
  return model;
}

}  // namespace

Family maze_family() {
  return {"maze",
          "a square of cells; 4 moves that slip sideways; -1 per step to the corner `goal`",
          {{"walls", Parameter::Kind::real, 0.1, 0, 1,
            "share of cells that can be left but not entered; none in the goal's row"},
           {"shuffle", Parameter::Kind::whole, 0, 0, 1,
            "0 numbers the cells by rows with the goal last, and 1 at random"}},
          size,
          build};
}

}  // namespace valuerank::generators
