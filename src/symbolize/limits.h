// Bounds on what a log controls.
#pragma once

#include <cstddef>

namespace dverg::limits {

// A longer line is not searched for a frame.
inline constexpr std::size_t log_line = 64 << 10;
// The files that one log may name. Those after them are not looked for.
inline constexpr std::size_t log_files = 4096;

}  // namespace dverg::limits
