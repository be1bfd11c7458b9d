#pragma once

#include <cstdint>
#include <memory>

#include "base/region.h"
#include "elf/file.h"

namespace dverg::elf {

// For a section that `is_compressed`, with zlib or zstd.
std::uint64_t inflated_size(const File& file, const Section& section);
std::unique_ptr<Region> inflate(const File& file, const Section& section);

// The xz-compressed ELF file in .gnu_debugdata, which holds symbols only. Null if there is none.
std::unique_ptr<File> open_mini_debug_info(const File& file);

}  // namespace dverg::elf
