// Runs a function's blocks until what is known of their registers and slots stops changing.
#pragma once

#include <vector>

#include "access/stepper.h"

namespace dverg::access {

// One for each memory operand of the function, by address.
std::vector<Answer> solve(const Workspace& workspace);

}  // namespace dverg::access
