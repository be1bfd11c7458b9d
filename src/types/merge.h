// Links type graphs.
#pragma once

#include <span>
#include <vector>

#include "types/graph.h"

namespace dverg::types {

struct Merged {
  // Plain, as the import from DWARF is: it has no parent, no duplicates and no hidden types, and
  // its bit-fields are members with a `bit_size`, not slices. Its symbols are those of each input
  // in turn.
  Graph graph;
  // For each input, what became of each of its own nodes, by index.
  std::vector<std::vector<TypeId>> ids;
};

// Equal types become one, and forwards meet their definitions where those are unambiguous. Of a
// child's parent, only what the child uses is taken. The data model is the first input's. Throws
// `Error` if the inputs' pointer sizes differ, or if one has a cycle that passes through no tag.
Merged merge(std::span<const Graph* const> inputs);

}  // namespace dverg::types
