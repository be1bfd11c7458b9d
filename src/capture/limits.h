// What a program that is being recorded can make its recorder spend.
#pragma once

#include <cstddef>

namespace dverg::limits {

// Records that wait to be unwound. Beyond that, samples are dropped and counted as lost.
inline constexpr std::size_t queued_record_bytes = std::size_t{256} << 20;
// Mapped files that are copied, so that writing over them does no harm: each, and all together.
inline constexpr std::size_t copied_file_bytes = std::size_t{32} << 20;
inline constexpr std::size_t all_copied_file_bytes = std::size_t{256} << 20;

}  // namespace dverg::limits
