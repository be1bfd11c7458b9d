#pragma once

#include <algorithm>
#include <cstdint>

#include "elf/file.h"

namespace dverg::elf {

// The first of this type, or null.
inline const Segment* find_segment(const File& file, std::uint32_t type) {
  const auto found = std::ranges::find(file.segments(), type, &Segment::type);
  return found != file.segments().end() ? &*found : nullptr;
}

}  // namespace dverg::elf
