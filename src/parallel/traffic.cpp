#include "valuerank/parallel/traffic.hpp"

#include <petscsys.h>

namespace valuerank {

Traffic& own_traffic() {
  static Traffic traffic;
  return traffic;
}

Traffic traffic_so_far() {
  Traffic traffic = own_traffic();
#ifdef PETSC_USE_LOG
  // The counters behind -log_view, which run without it too.
  traffic.bytes += static_cast<Count>(petsc_isend_len + petsc_send_len);
  traffic.messages += static_cast<Count>(petsc_isend_ct + petsc_send_ct);
  traffic.collectives +=
      static_cast<Count>(petsc_allreduce_ct + petsc_gather_ct + petsc_scatter_ct);
#endif
  return traffic;
}

}  // namespace valuerank
