// What a recording, or a program that is being recorded, can make its reader spend.
#pragma once

#include <cstddef>

namespace dverg::limits {

// Records that wait to be unwound. Beyond that, samples are dropped and counted as lost.
inline constexpr std::size_t queued_record_bytes = std::size_t{256} << 20;
// Mapped files that are copied, so that writing over them does no harm: each, and all together.
inline constexpr std::size_t copied_file_bytes = std::size_t{32} << 20;
inline constexpr std::size_t all_copied_file_bytes = std::size_t{256} << 20;

// What compressed records may inflate to, in bytes and in records: so many, and so many more for
// each byte of the file. A stack dump can be 64 KB of which nearly all is unused.
inline constexpr std::size_t freely_inflated_recording = std::size_t{1} << 30;
inline constexpr std::size_t recording_ratio = 4096;
inline constexpr std::size_t freely_inflated_records = std::size_t{1} << 22;
inline constexpr std::size_t records_per_byte = 8;
// That the running processes of a recording have from their parents, all together.
inline constexpr std::size_t inherited_mappings = std::size_t{1} << 22;

}  // namespace dverg::limits
