// What a recording can make the analysis of fields spend.
#pragma once

#include <cstddef>

namespace dverg::limits {

// Samples whose registers or data addresses are kept. Beyond that, an even share of them is.
inline constexpr std::size_t kept_sightings = std::size_t{1} << 15;
// The busiest uses of one cache line, which are compared in pairs.
inline constexpr std::size_t compared_uses = 128;
// Bytes of one member's declaration, with the bodies of its unnamed types.
inline constexpr std::size_t declared_bytes = std::size_t{1} << 16;
// Bytes of a baseline, once inflated.
inline constexpr std::size_t baseline_bytes = std::size_t{1} << 29;
// The frames of all its stacks, inlined ones included; and the bytes of its functions' names.
inline constexpr std::size_t baseline_frames = std::size_t{1} << 28;
inline constexpr std::size_t baseline_name_bytes = std::size_t{1} << 29;

}  // namespace dverg::limits
