#pragma once

#include <optional>

#include "dverg/error.h"

namespace dverg::test {

// The code of the `Error` that `work` throws, if it throws one.
template <typename Work>
std::optional<ErrorCode> error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

}  // namespace dverg::test
