// Checks a graph that was read from a file, so that its users need not.
#pragma once

#include <optional>
#include <string>

#include "types/graph.h"

namespace dverg::types {

struct Flaw {
  TypeId type = no_type;
  std::string cause;  // continues "type 0x12 ..."
};

// Finds an id that does not exist, an impossible size, a type that holds itself, or a cycle that
// passes through no struct or union. A parent is taken to be sound.
std::optional<Flaw> find_flaw(const Graph& graph);

}  // namespace dverg::types
