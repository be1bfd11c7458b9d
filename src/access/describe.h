#pragma once

#include "access/survey.h"
#include "dverg/accesses.h"

namespace dverg::access {

// Copies an answer out of its survey. It reuses the strings' memory.
void describe(const Surveyed& one, const Answer& answer, Access& result);

}  // namespace dverg::access
