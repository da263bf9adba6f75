#include "pagerank/sparse_elimination.hpp"

#include <cmath>

#include "pagerank/mesh_likeness.hpp"
#include "pagerank/spare_memory.hpp"

namespace valuerank {
namespace {

Remainder as_remainder(const System& system) {
  const Equation& equation = system.equation();
  const Index first = system.partition().first();
  const Index owned = system.owned();
  const double c = equation.factor;
  Remainder rest{system.partition(), {}, Buffer<Extended>(owned)};
  rest.rows.offsets.reserve(owned + 1);
  rest.rows.links.reserve(equation.matrix.entries());
  for (Index i = 0; i < owned; ++i) {
    if (equation.is_active(i)) {
      for_each_in_order(
          equation.matrix, i, first, system.ghosts(), [&](Index place, double weight) {
            if (place != i)
              rest.rows.links.push_back(
                  {place < owned ? first + place : system.ghosts()[place - owned], c * weight});
          });
    }
    rest.leaks[i] = leak_of(system, i);
    rest.rows.end_row();
  }
  return rest;
}

class EliminationCorrector : public Corrector {
 public:
  explicit EliminationCorrector(std::shared_ptr<const SparseElimination> elimination)
      : elimination_(std::move(elimination)) {}

  void improve(Iterate& iterate, double /*target*/) override {
    const Iterate::Loan loan = iterate.borrow();
    Buffer<Extended> correction(loan.residual.begin(), loan.residual.end());
    elimination_->solve(correction);
    for (std::size_t i = 0; i < correction.size(); ++i) loan.x[i] += correction[i].rounded();
  }

 private:
  std::shared_ptr<const SparseElimination> elimination_;
};

// Collective. Whether it is a large mesh, and not a road map whose paths would soon be gone.
bool surely_fills_up(const System& system) {
  constexpr Count many_states = 50'000;
  const Count states = system.active_states();
  if (states < many_states || 10 * system.active_entries() < 29 * states) return false;
  const Shape shape = shape_of(system);
  return shape == Shape::flat || shape == Shape::solid;
}

// What an elimination may still spend, in entries handled. It is the same on every rank.
class Budget {
 public:
  Budget(const System& system, SparseElimination::Effort effort, const Tuning& tuning,
         WorkMeter& meter)
      : communicator_(system.communicator()), meter_(meter) {
    const auto entries = static_cast<double>(system.active_entries());
    const bool modest = effort == SparseElimination::Effort::modest;
    work_ = tuning.elimination_effort * (modest ? 5e6 + 15 * entries : 1e9 + 100 * entries);
    if (!modest) name_ = "elimination";
    if (modest) most_entries_ = 1.3 * entries + 2e5 * tuning.elimination_effort;
    if (system.partition().states() <= tuning.eliminated_states) work_ = most_entries_ = unlimited;
  }

  // `held` is the most entries that the system then has, and `own` about this rank's part of them.
  bool spend(double work, double held, Count own) {
    // Old and new rows, and those that are kept, with their bookkeeping.
    constexpr Count bytes_per_entry = 100;
    work_ -= work;
    if (work_ < 0 || held > most_entries_ || !meter_.allows(static_cast<Count>(work))) return false;
    if (!can_spare(communicator_, own * bytes_per_entry, name_)) return false;
    meter_.add(static_cast<Count>(work));
    return true;
  }

 private:
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  const Communicator& communicator_;
  WorkMeter& meter_;
  std::string_view name_;  // A modest one is only a first try, and is not missed.
  double work_;
  double most_entries_ = unlimited;
};

}  // namespace

std::optional<SparseElimination> SparseElimination::of(const System& system, Effort effort,
                                                       const Tuning& tuning, WorkMeter& meter) {
  const Communicator& communicator = system.communicator();
  if (effort == Effort::modest && surely_fills_up(system)) return {};
  Budget budget(system, effort, tuning, meter);
  if (!budget.spend(0, 0, system.equation().matrix.entries())) return {};
  Count updates = 0;
  std::optional<BandElimination> band;
  Remainder rest = [&] {
    constexpr double products_per_entry = 16;
    auto found =
        system.of_values() && system.partition().states() > std::min<Index>(tuning.dense_states, 16)
            ? BandElimination::of(system, products_per_entry * tuning.elimination_effort, updates)
            : std::nullopt;
    if (!found) return as_remainder(system);
    band = std::move(found->first);
    return std::move(found->second);
  }();
  // Its products take a tenth of the time of a round's.
  if (band && !budget.spend(static_cast<double>(communicator.sum(band->work())) / 10, 0, 0))
    return {};
  std::vector<EliminationRound> rounds;
  while (true) {
    const auto states = static_cast<double>(rest.partition.states());
    const Count own = std::ssize(rest.rows.links);
    const auto entries = static_cast<double>(communicator.sum(own));
    if (states <= tuning.dense_states || 8 * entries > states * states) {
      // A dense step takes about a tenth of the time of a sparse one.
      if (!budget.spend(std::pow(states, 3) / 30, 0.0, static_cast<Count>(states * states / 4)))
        return {};
      return SparseElimination(std::move(band), std::move(rounds), rest, updates,
                               system.partition().states());
    }
    EliminationRound& round = rounds.emplace_back(std::move(rest));
    const auto fill = static_cast<double>(round.fill());
    if (!budget.spend(states + entries + fill,
                      entries + fill - static_cast<double>(round.removed()),
                      own + round.fill() / communicator.size())) {
      return {};
    }
    rest = round.eliminate(updates);
  }
}

SparseElimination::SparseElimination(std::optional<BandElimination> band,
                                     std::vector<EliminationRound> rounds, const Remainder& rest,
                                     Count updates, Index states)
    : band_(std::move(band)),
      rounds_(std::move(rounds)),
      rest_(rest.partition),
      gathered_rest_(Partition::on_first_rank(rest_.communicator(), rest_.states())) {
  struct Entry {
    Index row;
    LinkRows::Link link;
  };
  Buffer<Entry> entries;
  entries.reserve(rest.rows.links.size());
  for (Index i = 0; i < rest_.owned(); ++i) {
    for (const LinkRows::Link& link : rest.rows.of(i)) entries.push_back({rest_.first() + i, link});
  }
  const Communicator& communicator = rest_.communicator();
  if (communicator.size() > 1)
    entries = communicator.route<Entry>(entries, [](const Entry&) { return 0; }).items;
  const Buffer<Extended> leaks = rest_.move_to(gathered_rest_, rest.leaks);
  dense_.reset(gathered_rest_.owned());
  for (const Entry& entry : entries) dense_.weight(entry.row, entry.link.to) = entry.link.weight;
  for (Index i = 0; i < gathered_rest_.owned(); ++i) dense_.leak(i) = leaks[i];
  updates += dense_.factor();

  // An update rounds a row four times, and the weights came with three roundings. Both
  // count twice. The substitution adds one per update and five per state.
  roundings_ = 1.01 * (9 * static_cast<double>(communicator.sum(updates)) + 11.0 * states);
}

void SparseElimination::solve(Buffer<Extended>& b) const {
  Buffer<Extended> whole;
  if (band_) b = band_->reduce(whole = std::move(b));
  std::vector<Buffer<Extended>> waiting;
  for (const EliminationRound& round : rounds_)
    b = round.reduce(waiting.emplace_back(std::move(b)));
  b = rest_.move_to(gathered_rest_, std::move(b));
  dense_.solve(b);
  b = gathered_rest_.move_to(rest_, std::move(b));
  for (std::size_t k = rounds_.size(); k-- > 0;) {
    rounds_[k].expand(waiting[k], b);
    b = std::move(waiting[k]);
  }
  if (!band_) return;
  band_->expand(whole, b);
  b = std::move(whole);
}

Buffer<Extended> SparseElimination::balance() const {
  Buffer<Extended> y(gathered_rest_.owned());
  dense_.balance(y);
  y = gathered_rest_.move_to(rest_, std::move(y));
  for (std::size_t k = rounds_.size(); k-- > 0;) y = rounds_[k].expand_balance(y);
  return band_ ? band_->expand_balance(y) : y;
}

std::unique_ptr<Corrector> make_elimination_corrector(
    std::shared_ptr<const SparseElimination> elimination) {
  return std::make_unique<EliminationCorrector>(std::move(elimination));
}

}  // namespace valuerank
