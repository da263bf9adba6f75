#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace valuerank {

/// What went wrong. The values are the program's exit statuses.
enum class Fault { internal = 1, usage = 2, bad_input = 3 };

/// A failure on this rank, with a message for the user.
class Error : public std::runtime_error {
 public:
  /// Where several ranks fail, the least `position` (a line, a state) is the one reported, so that
  /// the message does not depend on the number of ranks.
  Error(Fault fault, const std::string& message, std::int64_t position = 0)
      : std::runtime_error(message), fault_(fault), position_(position) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] std::int64_t position() const { return position_; }

 private:
  Fault fault_;
  std::int64_t position_;
};

/// A failure that every rank throws at the same point, so that all can unwind and end in order.
class SharedError : public Error {
 public:
  using Error::Error;
};

/// The exception being handled, as an Error.
Error current_error();

}  // namespace valuerank
