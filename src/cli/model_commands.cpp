#include <algorithm>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/summary.hpp"
#include "valuerank/classes/classes.hpp"
#include "valuerank/generators/generate.hpp"

namespace valuerank {
namespace {

// Of a command that does not iterate.
constexpr Outcome exact{.converged = true};

}  // namespace

bool run_classes(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  Model model = load_model(communicator, arguments, false);
  model.rewards.reset();
  summary.end_load(model.graph);
  const Classes classes = find_classes(model.graph);
  summary.end_solve("tarjan", exact);

  summary.add("classes", Count{classes.count});
  summary.add("recurrent_classes", Count{classes.recurrent_count});
  summary.add("largest_class", Count{classes.largest});
  summary.say(fmt::format("classes: {}, recurrent: {}, states in the largest: {}", classes.count,
                          classes.recurrent_count, classes.largest));
  Buffer<Index> recurrent(classes.level.size());
  std::ranges::transform(classes.level, recurrent.begin(),
                         [](Index level) { return level == 0 ? 1 : 0; });
  using Integers = std::span<const Index>;
  summary.finish(model.graph.partition(), model.ids,
                 std::array{Column{"class", Integers(classes.class_of)},
                            Column{"recurrent", Integers(recurrent)},
                            Column{"level", Integers(classes.level)}});
  return true;
}

bool run_generate(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  const Model model = generate(communicator, arguments.model);
  summary.end_load(model.graph);
  summary.end_solve("none", exact);
  write_model(*arguments.output, model);
  summary.finish();
  return true;
}

}  // namespace valuerank
