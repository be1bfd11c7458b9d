// Bounds on what a small file can grow to.
#pragma once

#include <algorithm>
#include <cstdint>

namespace dverg::limits {

// No ratio suits all: a small section of a real file reaches 83, and a large file less than 4.
inline constexpr std::uint64_t freely_inflated = std::uint64_t{64} << 20;
inline constexpr std::uint64_t inflation_ratio = 64;
inline constexpr std::uint64_t inflated_size = std::uint64_t{64} << 30;

// In a relocatable file, each section of a name is compared with all others, for its relocations.
inline constexpr std::uint64_t section_pairs = std::uint64_t{1} << 29;

// For all parts of a file of this size together.
constexpr std::uint64_t inflated(std::uint64_t stored) {
  return std::min(freely_inflated + (inflation_ratio * stored), inflated_size);
}

}  // namespace dverg::limits
