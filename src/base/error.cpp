#include "valuerank/base/error.hpp"

#include <new>

namespace valuerank {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Fault::internal, "out of memory; use more nodes"};
  } catch (const std::exception& error) {
    return {Fault::internal, error.what()};
  }
}

}  // namespace valuerank
