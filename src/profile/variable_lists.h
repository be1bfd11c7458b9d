// The variables of one frame, for the formats that list frames.
#pragma once

#include <cstddef>

#include "base/text.h"
#include "dverg/stacks.h"

namespace dverg::profile {

// `level` counts the `Frame`s at that index.

// A line for each; none if they were not asked for.
void add_variable_lines(Text& text, const Stack& stack, std::size_t index, std::size_t level);
// More members of the frame's object.
void add_json_variables(Text& text, const Stack& stack, std::size_t index, std::size_t level);

}  // namespace dverg::profile
