// Bounds on what symbols, names and an address index control.
#pragma once

#include <cstddef>

namespace dverg::limits {

inline constexpr std::size_t symbols_at_an_address = 16'384;
// Functions that match one name and have one address. The code is analyzed for each.
inline constexpr std::size_t folded_namesakes = 256;

inline constexpr std::size_t mangled_name = std::size_t{32} << 10;
// A name may grow to so many bytes, and so many more for each of its own.
inline constexpr std::size_t freely_demangled = std::size_t{16} << 10;
inline constexpr std::size_t demangling_ratio = 128;
inline constexpr std::size_t demangler_stack = std::size_t{256} << 20;

// An index with a longer chain of inlined calls is ignored.
inline constexpr std::size_t indexed_calls = 4096;

}  // namespace dverg::limits
