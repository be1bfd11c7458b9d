// CTF and BTF do not state the size of a pointer, so readers take that of `long`.
#pragma once

#include <cstdint>
#include <string_view>

#include "types/graph.h"

namespace dverg::types {

// Of an integer.
inline bool is_long(std::string_view name, std::uint64_t size) {
  return (size == 4 || size == 8) && (name == "long unsigned int" || name == "long int" ||
                                      name == "unsigned long" || name == "long" || name == "usize");
}

inline bool is_long(const Node& node) {
  return node.kind == Kind::integer && is_long(node.name.view(), node.size);
}

}  // namespace dverg::types
