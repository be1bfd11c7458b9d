// Bounds on what an address index controls.
#pragma once

#include <cstddef>

namespace dverg::limits {

// An index with a longer chain of inlined calls is ignored.
inline constexpr std::size_t indexed_calls = 4096;

}  // namespace dverg::limits
