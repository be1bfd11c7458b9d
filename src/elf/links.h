// The sections by which one file names another that holds its debug info.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "elf/file.h"

namespace dverg::elf {

// From a stripped file to its debug file.
struct DebugLink {
  std::string_view name;
  std::uint32_t checksum = 0;
};
std::optional<DebugLink> debug_link(const File& file);
std::uint32_t debug_link_checksum(const File& file);

// From a debug file to the one that holds what it shares with others, as dwz leaves them.
struct AltLink {
  std::string_view path;
  Bytes id;
};
std::optional<AltLink> alt_link(const File& file);
// What the `id` of a link to this file must be.
Bytes alt_file_id(const File& file);

}  // namespace dverg::elf
