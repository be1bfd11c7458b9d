// Leaves code that has no unwind info. Whatever can be checked is, and the walk ends where the
// evidence is against the guess or allows two answers.
#pragma once

#include "unwind/site.h"

namespace dverg::unwind {

// The site must be `undescribed`.
Step fall_back(const WalkContext& walk, const StackFrame& frame, const Site& site,
               const Registers& callee, Registers& caller);

}  // namespace dverg::unwind
