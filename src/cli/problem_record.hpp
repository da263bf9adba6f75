#pragma once

#include "cli/arguments.hpp"
#include "valuerank/io/result.hpp"

namespace valuerank {

/// The line that gives the program these words in a POSIX shell.
std::string command_line_of(const std::vector<std::string>& words);

/// The arguments that say what was computed, to be stored with its result.
Attributes describe_problem(const Arguments& arguments);
/// The inverse: the arguments, with what they leave open taken from a result's attributes.
Arguments recall_problem(Arguments arguments, const Attributes& stored);

}  // namespace valuerank
