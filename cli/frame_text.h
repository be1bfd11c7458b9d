// What the text formats of symbolize and the stand-ins have in common.
#pragma once

#include <span>
#include <string_view>

#include "base/text.h"
#include "dverg/location.h"
#include "symbolize/blank_frame.h"

namespace dverg::cli {

constexpr std::string_view or_unknown(std::string_view text) { return text.empty() ? "??" : text; }

// For data, the symbol takes the function's place.
inline std::string_view function_or_symbol(const Frame& frame, const Location& location) {
  return frame.function.empty() && !frame.inlined ? location.symbol.name : frame.function;
}

inline void add_discriminator(Text& text, const Frame& frame) {
  if (frame.discriminator != 0) text.add(" (discriminator ").decimal(frame.discriminator).add(')');
}

}  // namespace dverg::cli
