// How many threads the library uses. It keeps none: a call starts them and joins them.
//
// Ownership: the limit belongs to the process.
// Threads: both functions may be called from any thread at any time.
#pragma once

#include "dverg/export.h"

namespace dverg {

// The most threads over which one call spreads its work, the caller's included, whatever its
// options ask for. 0, the default, sets no limit. Answers do not depend on it.
DVERG_API void set_thread_limit(unsigned threads);
DVERG_API unsigned thread_limit();

}  // namespace dverg
