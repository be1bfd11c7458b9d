// Whole buffers in the zlib and gzip formats.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/region.h"

namespace dverg::elf {

enum class Wrapper : std::uint8_t { zlib, gzip };

// Appends the pieces to `out` as one stream. The bytes do not depend on the number of threads.
void deflate(std::span<const std::string_view> pieces, Wrapper wrapper, unsigned threads,
             std::string& out);

// Appends the stream at `offset` to `out`, and returns the offset of its end. Throws `Error` if it
// is damaged, or if `out` would grow past `most_bytes`.
std::uint64_t inflate(const Region& region, std::uint64_t offset, std::uint64_t length,
                      Wrapper wrapper, std::uint64_t most_bytes, std::string& out);

}  // namespace dverg::elf
