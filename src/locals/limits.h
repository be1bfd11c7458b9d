// What a core or a process can make the reading of variables spend.
#pragma once

#include <cstddef>

namespace dverg::limits {

// Of one thread: its innermost frames, and the values in them with all their parts.
inline constexpr std::size_t frames_with_variables = 4096;
inline constexpr std::size_t thread_values = std::size_t{1} << 18;
// The callers through which one entry value is followed, and all that one value may ask.
inline constexpr unsigned entry_value_steps = 256;
// The functions that are searched for what one call may lead to.
inline constexpr std::size_t followed_callees = 32;
inline constexpr std::size_t thread_local_modules = 4096;

}  // namespace dverg::limits
