#include "valuerank/generators/generate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "generators/family.hpp"
#include "generators/sticky.hpp"
#include "valuerank/base/parse.hpp"

namespace valuerank {
namespace {

using generators::Family;
using generators::Parameter;
using generators::Settings;

constexpr std::string_view prefix = "gen:";

// Every whole number up to here is a double of its own.
constexpr double largest_whole = 0x1p53 - 1;

constexpr std::array common_parameters{
    Parameter{"n", Parameter::Kind::whole, 1e5, 1, largest_whole,
              "states, rounded where the shape needs it"},
    Parameter{"seed", Parameter::Kind::whole, 1, 0, largest_whole, "picks the random numbers"}};

const std::vector<Family>& families() {
  static const std::vector<Family> table{
      generators::sticky_er_family(),   generators::sticky_pa_family(),
      generators::sticky_grid_family(), generators::garnet_family(),
      generators::rmat_family(),        generators::tandem_family(),
      generators::maze_family(),        generators::inventory_family()};
  return table;
}

template <class Item>
const Item& find_named(const std::vector<Item>& items, std::string_view name,
                       std::string_view what) {
  std::string choices;
  for (const Item& item : items) {
    if (item.name == name) return item;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ", item.name);
  }
  throw Error(Fault::usage, fmt::format("unknown {} '{}'; choose from {}", what, name, choices));
}

double parse_value(const Parameter& parameter, std::string_view text) {
  const auto value = parse_exactly<double>(text);
  const bool whole = parameter.kind == Parameter::Kind::whole;
  if (value && *value >= parameter.least && *value <= parameter.most &&
      (!whole || *value == std::floor(*value))) {
    return *value;
  }
  const std::string allowed = parameter.least == parameter.most
                                  ? fmt::format("{}", parameter.least)
                                  : fmt::format("a {}number from {} to {}", whole ? "whole " : "",
                                                parameter.least, parameter.most);
  throw Error(Fault::usage, fmt::format("{} ({}) must be {}, not '{}'", parameter.name,
                                        parameter.meaning, allowed, text));
}

// `text` is empty or has the form ",name=value,name=value".
Settings parse_settings(const Family& family, std::string_view text) {
  std::vector<Parameter> parameters(common_parameters.begin(), common_parameters.end());
  parameters.insert(parameters.end(), family.parameters.begin(), family.parameters.end());
  Settings settings;
  while (!text.empty()) {
    const std::string_view setting = text.substr(1, text.find(',', 1) - 1);
    text.remove_prefix(setting.size() + 1);
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos) {
      throw Error(Fault::usage,
                  fmt::format("expected name=value, such as n=1e6, but found '{}'", setting));
    }
    const Parameter& parameter = find_named(parameters, setting.substr(0, equals), "parameter");
    const double value = parse_value(parameter, setting.substr(equals + 1));
    if (!settings.emplace(parameter.name, value).second) {
      throw Error(Fault::usage, fmt::format("{} is given twice", parameter.name));
    }
  }
  for (const Parameter& parameter : parameters) settings.emplace(parameter.name, parameter.preset);
  return settings;
}

// Collective.
std::pair<const Family*, Settings> parse_spec(const Communicator& communicator,
                                              std::string_view spec) {
  const std::string_view text = spec.substr(is_generator_spec(spec) ? prefix.size() : 0);
  const std::string_view name = text.substr(0, text.find(','));
  const Family* family = nullptr;
  Settings settings;
  communicator.agree([&] {
    try {
      family = &find_named(families(), name, "family");
      settings = parse_settings(*family, text.substr(name.size()));
    } catch (const Error& error) {
      throw Error(error.fault(), fmt::format("{}: {}", spec, error.what()));
    }
  });
  return {family, settings};
}

// Collective.
generators::StickyGraph sticky_graph(const Communicator& communicator, std::string_view spec) {
  const auto [family, settings] = parse_spec(communicator, spec);
  if (family->build_sticky == nullptr) {
    throw SharedError(Fault::usage, fmt::format("{} has no stickiness to choose", spec));
  }
  return family->build_sticky(communicator, settings);
}

std::string describe(std::span<const Parameter> parameters) {
  std::string lines;
  for (const Parameter& parameter : parameters) {
    lines += fmt::format("{:15}{:15}{}\n", "",
                         fmt::format("{}={}", parameter.name, parameter.preset), parameter.meaning);
  }
  return lines;
}

}  // namespace

bool is_generator_spec(std::string_view text) { return text.starts_with(prefix); }

Model generate(const Communicator& communicator, std::string_view spec) {
  const auto [family, settings] = parse_spec(communicator, spec);
  return family->build(communicator, settings);
}

ModelSize generated_size(const Communicator& communicator, std::string_view spec) {
  const auto [family, settings] = parse_spec(communicator, spec);
  return family->size(settings);
}

bool is_sticky_spec(std::string_view text) { return text.starts_with("gen:sticky-"); }

StickyWalk generate_sticky_walk(const Communicator& communicator, std::string_view spec) {
  return sticky_graph(communicator, spec).into_walk();
}

Model generate_with_stickiness(const Communicator& communicator, std::string_view spec,
                               const std::function<Buffer<double>(const Partition&)>& stickiness) {
  generators::StickyGraph walk = sticky_graph(communicator, spec);
  walk.stickiness = stickiness(walk.graph.partition);
  return std::move(walk).into_model();
}

std::string generator_help() {
  std::string help = "Built-in models, as gen:FAMILY,name=value,... (the defaults are shown):\n";
  for (const Family& family : families()) {
    help += fmt::format("  {:13}{}\n{}", family.name, family.summary, describe(family.parameters));
  }
  return help + "  every family takes\n" + describe(common_parameters);
}

}  // namespace valuerank
