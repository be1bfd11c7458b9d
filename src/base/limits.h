// Bounds on what input controls. docs/limits.md says what happens past each.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dverg::limits {

// Tables refer to entries by 32-bit offsets within their unit.
inline constexpr std::uint64_t unit_size = 0xffff'ffff;
inline constexpr std::size_t attributes_per_entry = 1024;
inline constexpr unsigned reference_chain = 32;
inline constexpr unsigned scope_depth = 128;

inline constexpr std::size_t expression_steps = 10'000;
inline constexpr std::size_t expression_stack = 64;
inline constexpr std::size_t location_branches = 6;
inline constexpr std::size_t term_size = 2000;
inline constexpr std::size_t provenance_steps = 200'000;
inline constexpr std::uint64_t function_size = std::uint64_t{32} << 20;
inline constexpr std::uint64_t jump_table = std::uint64_t{1} << 20;
inline constexpr std::uint64_t flow_edges = std::uint64_t{1} << 23;

inline constexpr std::size_t rules_per_frame = 96;
inline constexpr std::size_t remembered_frame_states = 16;
// A stack of 8 MB that has overflowed holds half as many.
inline constexpr std::size_t stack_frames = std::size_t{1} << 20;

// What is copied from a live process. Where a stack lies among other data, its top is not known.
inline constexpr std::uint64_t stack_copy = std::uint64_t{256} << 20;
inline constexpr std::uint64_t unbounded_stack_copy = std::uint64_t{1} << 20;
inline constexpr std::size_t stacks_per_thread = 4;
inline constexpr std::uint64_t file_from_memory = std::uint64_t{2} << 30;
inline constexpr std::uint64_t vdso_size = std::uint64_t{1} << 20;

inline constexpr std::size_t text_file = std::size_t{1} << 30;
inline constexpr std::uint64_t recording_section = std::uint64_t{256} << 20;
inline constexpr std::size_t recorded_events = 65'536;
inline constexpr std::size_t recorded_event_ids = std::size_t{1} << 22;
// What may wait to be put in order of time. Only copied records take memory as they wait.
inline constexpr std::size_t waiting_records = 1'000'000;
inline constexpr std::uint64_t waiting_copied_bytes = std::uint64_t{128} << 20;
inline constexpr std::uint64_t waiting_mapped_bytes = std::uint64_t{4} << 30;
inline constexpr std::size_t deferred_samples = 65'536;

// Pointers, typedefs and the like in a row, or unnamed structs within each other.
inline constexpr unsigned type_depth = 512;
// Bases and unnamed members in which one member is sought.
inline constexpr std::size_t searched_classes = 10'000;
// The types that one spelled type may mention.
inline constexpr std::size_t spelled_type = 4096;
// Versions of one type that each further one is compared with.
inline constexpr std::size_t type_versions = 4096;
// How many times its own size the distinct names of a dictionary may take.
inline constexpr std::uint64_t string_table_overlap = 16;
// In a C header. clang accepts 256 levels of brackets, and C++ names can run to megabytes.
inline constexpr unsigned c_declaration_depth = 48;
inline constexpr std::size_t c_made_identifier = 160;
// Layouts count in bits, and add offsets.
inline constexpr std::uint64_t laid_out_size = std::uint64_t{1} << 58;
// With those of nested structs, which can double at each level.
inline constexpr std::size_t laid_out_members = std::size_t{1} << 20;
inline constexpr std::size_t reordered_members = 8192;

// Calls whose entry values a trace remembers, and the distinct values that it counts.
inline constexpr std::size_t remembered_calls = std::size_t{1} << 20;
inline constexpr std::size_t counted_values = std::size_t{1} << 20;

inline constexpr std::uint64_t source_file = std::uint64_t{256} << 20;

inline constexpr std::size_t warnings_per_module = 1000;

}  // namespace dverg::limits
