#include "cli/memory_needs.hpp"

#include <cmath>

#include "valuerank/generators/generate.hpp"
#include "valuerank/parallel/memory.hpp"

namespace valuerank {
namespace {

constexpr const char* built_in = "built-in";

// Whether an answer takes sweeps, given rewards that are neither few nor nearly equal.
bool calls_for_sweeps(const Arguments& arguments) {
  const SolverOptions& solver = arguments.solver;
  return solver.method == Method::automatic && !arguments.initial && !arguments.checkpoint &&
         !arguments.restart && solver.max_work >= 10 && !solver.residual_tolerance &&
         solver.tolerance <= 1e-4 &&
         arguments.discount.value_or(arguments.damping.value_or(0)) >= 0.5;
}

Job job_of(const Arguments& arguments, bool varied_rewards) {
  const std::string& command = arguments.command;
  const bool discounted = arguments.damping || arguments.discount.value_or(1) < 1;
  const bool by_classes = !discounted || arguments.until;
  if (command == "stationary" || arguments.solver.method == Method::reversal)
    return Job::stationary;
  if (command == "solve") return by_classes ? Job::solve_undiscounted : Job::solve_discounted;
  if (command == "verify") {
    if (by_classes) return Job::verify_undiscounted;
    return arguments.minimize ? Job::solve_discounted : Job::discounted;
  }
  if (command == "classes") return Job::discounted;
  if (command != "evaluate" && command != "pagerank") return Job::read;
  if (by_classes) return Job::undiscounted;
  if (arguments.solver.method == Method::petsc) return Job::by_petsc;
  const bool swept = (varied_rewards || command == "pagerank") && calls_for_sweeps(arguments);
  return swept ? Job::swept : Job::discounted;
}

// Collective.
bool are_varied(const Communicator& communicator, std::span<const double> rewards) {
  constexpr std::size_t stride = 61;
  std::array<Count, 2> counts{};
  auto& [sampled, changes] = counts;
  for (std::size_t i = stride; i < rewards.size(); i += stride, ++sampled) {
    changes += std::abs(rewards[i] - rewards[i - stride]) > 0.01 * std::abs(rewards[i]) ? 1 : 0;
  }
  communicator.sum_each<Count>(counts);
  return 2 * changes > sampled;
}

std::string remedy_for(MemoryLimit limit) {
  switch (limit) {
    case MemoryLimit::machine:
      return "that is free on the machine. Use more nodes";
    case MemoryLimit::control_group:
      return "that the control group allows. Ask for more (SLURM's --mem) or for more nodes";
    case MemoryLimit::address_space:
      return "that ulimit -v leaves. Raise that or use more ranks";
    case MemoryLimit::data_size:
      return "that ulimit -d leaves. Raise that or use more ranks";
    case MemoryLimit::unknown:
      break;
  }
  return "that --memory-per-rank gives. Use more ranks";
}

// The bytes that every rank may have in all, and the most that any has now.
struct Allowance {
  double in_all, held;
  MemoryLimit limit = MemoryLimit::unknown;

  // Collective.
  static Allowance of(const Communicator& communicator, const Arguments& arguments) {
    const auto held = static_cast<double>(communicator.max(own_memory()));
    if (arguments.memory_per_rank) return {*arguments.memory_per_rank, held};
    const MemoryRoom room = room_per_rank(communicator);
    if (room.limit == MemoryLimit::unknown) return {std::numeric_limits<double>::infinity(), held};
    return {static_cast<double>(room.bytes) + held, held, room.limit};
  }
  [[nodiscard]] double free() const { return std::max(in_all - held, 0.0); }
};

// A job's needs beside the memory of all ranks, what they hold already included.
class Balance {
 public:
  // Collective.
  Balance(const Communicator& communicator, const Arguments& arguments, Job job,
          const StatedSize& stated)
      : arguments_(arguments),
        job_(job),
        size_(stated.at_most()),
        ranks_(communicator.size()),
        least_(estimate_memory(job, stated.at_least(), ranks_).least),
        enough_(estimate_memory(job, size_, ranks_).enough),
        allowance_(Allowance::of(communicator, arguments)) {
    // These count what is only reserved, too.
    const MemoryLimit limit = allowance_.limit;
    if (limit == MemoryLimit::address_space || limit == MemoryLimit::data_size) enough_ *= 2;
  }

  [[nodiscard]] bool cannot_fit() const { return least_ > available(); }
  // A small model fits wherever the program has started.
  [[nodiscard]] bool may_not_fit() const {
    return enough_ > available() && enough_ > 3 * estimate_memory(job_, {}, ranks_).enough;
  }

  [[nodiscard]] std::string explanation() const {
    const double per_rank = bytes_to_plan_for(arguments_);
    const int ranks = estimate_ranks(job_, size_, per_rank);
    return fmt::format(
        "{} {} in memory: for {:.3g} transitions, {} on {} needs at least {} and up to {}, against "
        "{} {}. Plan for {} a rank{}",
        arguments_.model, cannot_fit() ? "does not fit" : "may not fit", size_.transitions,
        arguments_.command, counted(ranks_, "rank"), in_units(least_), in_units(enough_),
        in_units(available()), remedy_for(allowance_.limit), in_units(enough_ / ranks_),
        ranks > ranks_ ? fmt::format(", or for {} ranks with {} each", ranks, in_units(per_rank))
                       : "");
  }

 private:
  [[nodiscard]] double available() const { return allowance_.in_all * ranks_; }

  const Arguments& arguments_;
  Job job_;
  ModelSize size_;
  int ranks_;
  double least_, enough_;
  Allowance allowance_;
};

void warn(const Communicator& communicator, const Balance& balance) {
  if (communicator.rank() == 0) fmt::print(stderr, "warning: {}\n", balance.explanation());
}

bool exceeds_indices(const ModelSize& size, int ranks) {
  return size.states >= static_cast<double>(std::numeric_limits<Index>::max()) ||
         ranks_for_indices(size) > ranks;
}

}  // namespace

std::string in_units(double bytes) {
  if (bytes < 1e9) return fmt::format("{:.0f} MB", bytes / 1e6);
  return fmt::format("{:.{}f} GB", bytes / 1e9, bytes < 100e9 ? 1 : 0);
}

double bytes_to_plan_for(const Arguments& arguments) {
  constexpr double usual_for_a_core = 4e9;
  return arguments.memory_per_rank.value_or(usual_for_a_core);
}

std::optional<StatedSize> size_before_loading(const Communicator& communicator,
                                              const Arguments& arguments) {
  std::optional<StatedSize> stated =
      arguments.command == "generate" || is_generator_spec(arguments.model)
          ? StatedSize{generated_size(communicator, arguments.model), built_in}
          : stated_size(communicator, arguments.model, arguments.read);
  if (stated && arguments.read.undirected) stated->mirrored = true;
  return stated;
}

void require_memory_to_start(const Communicator& communicator, const Arguments& arguments) {
  const std::optional<StatedSize> stated = size_before_loading(communicator, arguments);
  if (!stated) return;
  // No number of ranks or nodes would help, and assembly would find it only after the reading.
  constexpr Index most_rows = std::numeric_limits<Index>::max();
  if (arguments.command == "solve" && stated->size.rows > static_cast<double>(most_rows) &&
      stated->size.rows > stated->size.states) {
    communicator.agree(
        [&] { refuse_as_too_large("the number of choices", stated->size.rows, most_rows); });
  }
  const bool as_generated = is_generator_spec(arguments.model) && !arguments.alters_model();
  // A policy keeps an unknown part of the model.
  const Job job = arguments.policy ? Job::read : job_of(arguments, as_generated);
  const Balance balance(communicator, arguments, job, *stated);
  // The loader refuses such a size at once, and names the limit.
  const bool left_to_loader =
      !stated->sampled && exceeds_indices(stated->size, communicator.size());
  if (balance.cannot_fit() && !left_to_loader)
    throw SharedError(Fault::internal, balance.explanation());
  if (!balance.may_not_fit()) return;
  // A file's solve is judged once it is read, which for a binary one takes little over the least.
  const bool is_text = stated->format != "h5" && stated->format != "petsc";
  if (stated->format == built_in || balance.cannot_fit() ||
      (is_text && Balance(communicator, arguments, Job::read, *stated).may_not_fit()))
    warn(communicator, balance);
}

std::optional<std::string> obstacle_to_reading(const Communicator& communicator,
                                               const Arguments& arguments,
                                               const StatedSize& stated) {
  const Balance balance(communicator, arguments, Job::read, stated);
  if (balance.cannot_fit()) return balance.explanation();
  const int ranks = ranks_for_indices(stated.at_least());
  if (ranks <= communicator.size()) return {};
  return fmt::format(
      "{} takes at least {} ranks to read, since this build's {}-bit indices count at most {} "
      "transitions on each",
      arguments.model, ranks, 8 * sizeof(Index), std::numeric_limits<Index>::max());
}

void require_memory_to_solve(const Arguments& arguments, const Model& model,
                             std::span<const double> rewards) {
  if (is_generator_spec(arguments.model) && !arguments.policy) return;
  const Communicator& communicator = model.communicator();
  StatedSize known{ModelSize::of(model), ""};
  const Job job = job_of(arguments, are_varied(communicator, rewards));
  const Balance likely(communicator, arguments, job, known);
  // Distant targets may all be the same few, and then make no ghosts.
  known.size.scattered.reset();
  if (const Balance sure(communicator, arguments, job, known); sure.cannot_fit())
    throw SharedError(Fault::internal, sure.explanation());
  if (likely.may_not_fit()) warn(communicator, likely);
}

// PT-Scotch takes 50 bytes a transition on a mesh, and 250 on a graph with hubs.
void require_memory_for_scotch(const Arguments& arguments, const Model& model) {
  constexpr double least = 10;  // To collect its edges.
  constexpr double enough = 250;
  const Communicator& communicator = model.communicator();
  const double available = Allowance::of(communicator, arguments).free();
  const double entries = communicator.sum<double>(model.rows.offsets.back()) / communicator.size();
  if (communicator.size() == 1 || enough * entries <= available) return;
  const std::string need = fmt::format(
      "--partition scotch needs up to {} more memory on each rank, and {} are free; "
      "use more nodes, or --partition blocks",
      in_units(enough * entries), in_units(available));
  if (least * entries > available) throw SharedError(Fault::internal, need);
  if (communicator.rank() == 0) fmt::print(stderr, "warning: {}\n", need);
}

}  // namespace valuerank
