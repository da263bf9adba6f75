#include "cli/problem_record.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>

#include "valuerank/base/names.hpp"

namespace valuerank {
namespace {

constexpr auto sense_names =
    std::to_array<std::pair<std::string_view, bool>>({{"maximize", false}, {"minimize", true}});

// Calls visit(attribute's name, member) for each argument that defines the problem.
template <class SomeArguments, class Visit>
void for_each_problem_argument(SomeArguments& arguments, Visit visit) {
  visit("discount", arguments.discount);
  visit("until", arguments.until);
  visit("reach", arguments.reach);
  visit("average", arguments.average);
  visit("rewards", arguments.rewards);
  visit("transition_rewards", arguments.transition_rewards);
  visit("reward_name", arguments.read.reward_name);
  visit("labels", arguments.labels);
  visit("policy", arguments.policy);
  visit("damping", arguments.damping);
  visit("restart", arguments.restart);
  visit("format", arguments.read.format);
  visit("normalize", arguments.read.normalize);
  visit("transpose", arguments.read.transpose);
  visit("undirected", arguments.read.undirected);
  visit("unweighted", arguments.read.unweighted);
}

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("%+,-./:=@_", letter) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::string command_line_of(const std::vector<std::string>& words) {
  std::string line = "valuerank";
  for (const std::string& word : words) line += ' ' + quoted_for_shell(word);
  return line;
}

Attributes describe_problem(const Arguments& arguments) {
  Attributes attributes;
  for_each_problem_argument(arguments, [&]<class T>(const char* name, const T& member) {
    if constexpr (std::is_same_v<T, bool>) {
      if (member) attributes.push_back({name, true});
    } else {
      if (member) attributes.push_back({name, *member});
    }
  });
  if (arguments.dangling)
    attributes.push_back({"dangling", name_in(dangling_names, *arguments.dangling)});
  if (arguments.minimize)
    attributes.push_back({"sense", name_in(sense_names, *arguments.minimize)});
  return attributes;
}

Arguments recall_problem(Arguments arguments, const Attributes& stored) {
  // Another file may hold the same model in another form, which the stored format would misread.
  const std::string made_from = find_attribute<std::string>(stored, "model").value_or("");
  const bool same_file = std::filesystem::path(made_from).filename() ==
                         std::filesystem::path(arguments.model).filename();
  const Arguments given = arguments;
  for_each_problem_argument(arguments, [&]<class T>(const char* name, T& member) {
    if constexpr (std::is_same_v<T, bool>) {
      member = member || find_attribute<bool>(stored, name).value_or(false);
    } else {
      if (!member) member = find_attribute<typename T::value_type>(stored, name);
    }
  });
  if (!same_file) arguments.read.format = given.read.format;
  if (given.has_criterion() || given.damping) {
    arguments.discount = given.discount;
    arguments.until = given.until;
    arguments.reach = given.reach;
    arguments.average = given.average;
    arguments.damping = given.damping;
  }
  if (!arguments.dangling) {
    arguments.dangling =
        choice_in(dangling_names, find_attribute<std::string>(stored, "dangling").value_or(""));
  }
  if (!arguments.minimize) {
    arguments.minimize =
        choice_in(sense_names, find_attribute<std::string>(stored, "sense").value_or(""));
  }
  return arguments;
}

}  // namespace valuerank
