#pragma once

#include <span>

#include "dverg/location.h"

namespace dverg {

// An answer takes up at least one frame, even if there is nothing to say in it.
inline std::span<const Frame> frames_or_blank(const Location& location) {
  static constexpr Frame blank{};
  return location.frames.empty() ? std::span(&blank, 1) : location.frames;
}

}  // namespace dverg
