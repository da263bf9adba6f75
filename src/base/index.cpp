#include "valuerank/base/index.hpp"

#include <string>

namespace valuerank {

void refuse_as_too_large(std::string_view what, double value, Count limit) {
  std::string advice = what.ends_with(" rank") ? "; use more ranks" : "";
  if (limit == std::numeric_limits<Index>::max() && sizeof(Index) < sizeof(Count)) {
    advice += advice.empty() ? "; " : ", or ";
    advice += "build against a PETSc with 64-bit indices";
  }
  throw Error(Fault::bad_input, fmt::format("{} is {:.0f}, and this build's limit is {}{}", what,
                                            value, limit, advice));
}

}  // namespace valuerank
