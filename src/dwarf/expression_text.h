// Expressions, spelled for people.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "dwarf/operation.h"

namespace dverg::dwarf {

// `names` are by DWARF number. A register without one is like "reg72".
std::string spell_register(std::uint64_t number, std::span<const std::string_view> names);

// Such as "rsp+8; deref; 16; plus". Throws `Error` if the expression is malformed.
std::string spell_expression(Cursor expression, OperandSizes sizes,
                             std::span<const std::string_view> register_names);

}  // namespace dverg::dwarf
