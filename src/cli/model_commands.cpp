#include <algorithm>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/summary.hpp"
#include "valuerank/classes/classes.hpp"
#include "valuerank/generators/generate.hpp"
#include "valuerank/model/rows.hpp"

namespace valuerank {
namespace {

// Of a command that does not iterate.
constexpr Outcome exact{.converged = true};

bool write_and_report(ModelFile file, const Arguments& arguments, Summary& summary) {
  for (const Part part : arguments.dropped) drop(file.model, part);
  summary.describe(file.model);
  summary.end_load();
  summary.end_solve("none", exact);
  const Written written = write_model(arguments.destination(), file.model);
  file.notes.insert(file.notes.end(), written.notes.begin(), written.notes.end());
  summary.add_notes(file.notes);
  summary.add_list("files", written.files);
  for (const std::string& path : written.files) summary.say("wrote " + path);
  summary.finish();
  return true;
}

}  // namespace

bool run_classes(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  LoadedChain model = load_chain(communicator, arguments, Purpose::structure, summary);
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
  const OriginalColumns columns(model.states, {{"class", Integers(classes.class_of)},
                                               {"recurrent", Integers(recurrent)},
                                               {"level", Integers(classes.level)}});
  summary.finish(model.states.original(), model.states.ids(), columns.get());
  return true;
}

bool run_generate(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  return write_and_report({generate(communicator, arguments.model), ""}, arguments, summary);
}

bool run_convert(const Communicator& communicator, const Arguments& arguments) {
  Summary summary(communicator, arguments);
  ReadOptions options = arguments.read;
  if (needs_probabilities(arguments.destination()) || arguments.policy)
    options.row_sums = RowSums::one;
  ModelFile file =
      under_policy(load_model(communicator, arguments, options, true), arguments, options);
  if (options.normalize) normalize_rows(file.model.rows);
  return write_and_report(std::move(file), arguments, summary);
}

}  // namespace valuerank
