// Bounds on what a long-running host keeps.
#pragma once

#include <cstddef>

namespace dverg::limits {

// In a cache, unpinned. Each maps some files however small it is, and by default the kernel allows
// a process 65,530 mappings.
inline constexpr std::size_t idle_modules = 4096;

}  // namespace dverg::limits
