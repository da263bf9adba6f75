#include "pagerank/work_meter.hpp"

namespace valuerank {

void attend_to(Checkpoint& /*checkpoint*/, double /*passes*/) {}

}  // namespace valuerank
