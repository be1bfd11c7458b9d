// What a profile can put into its page.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dverg::limits {

// Lines of source before and after one with samples, and the bytes that are kept of each.
inline constexpr std::uint32_t source_context = 5;
inline constexpr std::size_t source_line_bytes = 400;
// The hottest functions, whose instructions are listed.
inline constexpr std::size_t listed_functions = 48;
// A longer function shows only so many instructions before and after one with samples.
inline constexpr std::size_t whole_listing = 160;
inline constexpr std::size_t instruction_context = 5;

}  // namespace dverg::limits
