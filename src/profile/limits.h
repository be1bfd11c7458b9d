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

}  // namespace dverg::limits
