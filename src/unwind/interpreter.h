// Applies a row of call frame information in full.
#pragma once

#include "unwind/site.h"

namespace dverg::unwind {

// The site must be `described`. Recovers every register that can be.
Step interpret(const WalkContext& walk, const Site& site, const Registers& callee,
               Registers& caller);

}  // namespace dverg::unwind
