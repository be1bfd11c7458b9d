// The code that each unit claims, from which the unit map is built.
#pragma once

#include <cstdint>
#include <vector>

#include "dwarf/ranges.h"
#include "dwarf/unit_map.h"

namespace dverg::dwarf {

struct Claim {
  std::uint64_t unit_offset = 0;
  std::vector<Range> ranges{};
};

// In file order. Damage leaves a warning.
std::vector<Claim> read_claims(const File& file, UnitMap::Source source);

}  // namespace dverg::dwarf
