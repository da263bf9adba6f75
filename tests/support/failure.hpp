#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "valuerank/base/error.hpp"

namespace valuerank::test {

/// Expects collective `work` to fail on every rank with `fault` and a message that holds `cause`.
inline void expect_failure(Fault fault, const std::string& cause,
                           const std::function<void()>& work) {
  try {
    work();
    ADD_FAILURE() << "expected a failure with: " << cause;
  } catch (const SharedError& error) {
    EXPECT_EQ(error.fault(), fault) << error.what();
    EXPECT_THAT(error.what(), testing::HasSubstr(cause));
  }
}

}  // namespace valuerank::test
