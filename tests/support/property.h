#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <utility>

namespace dverg::test {

// Checks a RapidCheck property, on the same cases in every run unless RC_PARAMS is set.
template <typename Property>
void expect_property(Property&& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", /*replace=*/0);
  const rc::detail::TestResult result = rc::detail::checkTestable(std::forward<Property>(property));
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
}

}  // namespace dverg::test
