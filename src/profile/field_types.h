// Sums hits up by type, field and line of source.
#pragma once

#include <cstddef>
#include <span>

#include "dverg/fields.h"
#include "profile/field_hits.h"

namespace dverg::profile {

// Fills in the profile's types, and links its instructions to them. `instructions` has the index of
// each hit's. The profile's false sharing must be known.
void add_types(std::span<const Hit> hits, std::span<const std::size_t> instructions,
               FieldProfile& profile);

}  // namespace dverg::profile
