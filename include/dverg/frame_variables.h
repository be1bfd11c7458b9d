// The arguments and locals of a stopped thread's frames.
//
// Ownership: they borrow from whatever gave them out.
// Threads: any number may read them.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "dverg/value.h"

namespace dverg {

// Of a function, or of an inlined call.
struct FrameVariables {
  ValueList values{};
  std::size_t arguments = 0;  // they come first
  std::string_view why{};     // none could be listed; empty if they were
};

// For each `StackFrame`, those of each `Frame` of its location.
using StackVariables = std::span<const std::span<const FrameVariables>>;

}  // namespace dverg
