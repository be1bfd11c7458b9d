// Bounds on the tables that a file's entries can make of the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dverg::limits {

// What all readers of a section may take together: so many times its size, and so many bytes more.
inline constexpr std::uint64_t section_overlap = 8;
inline constexpr std::uint64_t free_overlap = std::uint64_t{16} << 20;
// Shorter lists and strings do not count.
inline constexpr std::size_t uncounted_list_items = 64;
inline constexpr std::size_t uncounted_string = 4096;

// They are searched in turn, until one has a function there.
inline constexpr std::size_t units_at_an_address = 1024;

// Rust opens a block for each `let`.
inline constexpr std::size_t entry_depth = 4096;
// Every address in them has a frame for each.
inline constexpr std::size_t inline_depth = 2048;

}  // namespace dverg::limits
