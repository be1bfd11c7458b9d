// Linking the shared fmt library would slow every start of the command.
#define FMT_HEADER_ONLY
#include "base/format.h"

#include <fmt/format.h>

namespace dverg {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string to_hex(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

}  // namespace dverg
