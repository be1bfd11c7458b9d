// Bounds on the analysis of one function. Past one, it knows less, and says so.
#pragma once

#include <cstddef>

namespace dverg::limits {

inline constexpr std::size_t tracked_slots = 96;
inline constexpr std::size_t escaped_objects = 512;
inline constexpr std::size_t frame_objects = 1 << 16;
inline constexpr std::size_t types_in_a_register = 4;
inline constexpr unsigned passes_over_a_function = 64;
inline constexpr unsigned nested_fields = 64;
// The members that are tried for one access, with those of every arm of its unions.
inline constexpr unsigned tried_fields = 20'000;

}  // namespace dverg::limits
