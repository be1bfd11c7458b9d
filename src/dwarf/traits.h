// What several layers ask about an entry.
#pragma once

#include <cstdint>
#include <optional>

#include "dwarf/declarations.h"

namespace dverg::dwarf {

constexpr bool is_record(Tag tag) {
  return tag == Tag::structure_type || tag == Tag::class_type || tag == Tag::union_type;
}

// clang says so when it has removed a function's parameters or its result.
inline bool has_own_convention(const Entry& function) {
  constexpr std::uint64_t no_call = 3;  // DW_CC_nocall
  const std::optional stated = inherited(function, At::calling_convention);
  return stated && stated->value.number == no_call;
}

}  // namespace dverg::dwarf
