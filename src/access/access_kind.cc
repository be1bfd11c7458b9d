#include "dverg/access_kind.h"

#include <array>

namespace dverg {

std::string_view name(AccessKind kind) {
  static constexpr std::array names{"field", "variable", "stack", "constant", "linkage", "unknown"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name(AccessEvidence evidence) {
  static constexpr std::array names{"address",   "debug_info", "flow",    "call",     "use",
                                    "container", "merge",      "untyped", "conflict", "outside"};
  return names.at(static_cast<std::size_t>(evidence));
}

}  // namespace dverg
