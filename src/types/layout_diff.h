// What differs between the types of two builds.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "types/layout_search.h"

namespace dverg::types {

struct Build {
  Spaces* spaces;
  const Declarations* declarations;
};

// See `Layouts::changes_to`.
std::vector<TypeChange> diff_layouts(Build before, Build after,
                                     std::span<const std::string> patterns, bool with_system_types);

}  // namespace dverg::types
