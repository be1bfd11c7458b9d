// fmt's formatting, compiled once instead of in every file that builds a message.
#pragma once

#include <fmt/core.h>

#include <string>

#include "base/bytes.h"

namespace dverg {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <typename... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

// Two lower-case digits a byte.
std::string to_hex(Bytes bytes);

}  // namespace dverg
