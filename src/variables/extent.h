#pragma once

#include <vector>

#include "dwarf/ranges.h"
#include "variables/scopes.h"

namespace dverg::variables {

// Where in its scope one of `scopes.locals()` has a location. They rise, and do not touch.
std::vector<dwarf::Range> located_ranges(const module::Module& module, const Scopes& scopes,
                                         const dwarf::Entry& variable);

}  // namespace dverg::variables
