// Finds the cache lines that threads take from each other although they share no data in them.
#pragma once

#include <cstdint>
#include <vector>

#include "dverg/fields.h"
#include "profile/field_samples.h"

namespace dverg::profile {

// One access whose address is known.
struct SeenAccess {
  const Sighting* sighting = nullptr;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::size_t instruction = 0;
  bool writes = false;
};

std::vector<SharedLine> find_false_sharing(std::vector<SeenAccess> seen, std::uint64_t cache_line);

}  // namespace dverg::profile
