// A type's members as one flat list, under names that are the same in any build.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "types/graph.h"

namespace dverg::types {

// A member or enumerator. Those of nameless types count as their holder's.
struct Part {
  std::string path;
  const Member* member;
  TypeId owner;
  std::uint64_t bit_offset;
};

// Throws `Error` if the type nests beyond the limits.
std::vector<Part> parts_of(const Graph& graph, TypeId id);

}  // namespace dverg::types
