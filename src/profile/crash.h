#pragma once

#include <optional>

#include "capture/core_file.h"
#include "dverg/crash.h"

namespace dverg::profile {

// Empty unless a signal made the kernel write the core.
std::optional<Crash> explain_crash(const capture::CoreFile& core);

}  // namespace dverg::profile
