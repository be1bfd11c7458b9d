// Bounds on what a long-running host keeps, and on what one question costs.
#pragma once

#include <cstddef>

namespace dverg::limits {

// In a cache, unpinned. Each maps some files however small it is, and by default the kernel allows
// a process 65,530 mappings.
inline constexpr std::size_t idle_modules = 4096;

// Finding the ranges of each takes a pass over the function.
inline constexpr std::size_t listed_variables = 8192;

}  // namespace dverg::limits
