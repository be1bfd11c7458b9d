// A type's layout as data, ready to be printed or drawn.
#pragma once

#include <string>

#include "dverg/layout.h"
#include "types/layout_space.h"

namespace dverg::types {

// All but where it is declared. Throws `Error` if it nests beyond the limits.
Layout describe_layout(Spaces& spaces, TypeId id, bool expand);

// Of an enumerator or a variant of `owner`, in decimal.
std::string value_text(const Graph& graph, TypeId owner, const Member& member);

}  // namespace dverg::types
