// How many threads the library uses. It keeps none: a call starts them and joins them.
//
// Threads: both functions may be called from any thread at any time.
#pragma once

#include "dverg/export.h"

namespace dverg {

// The most threads that one call may use, the caller's included, where its options say 0. With 0
// here, which is the default, that is one for each core that the process may use. Set it before
// making the objects that it should apply to.
DVERG_API void set_default_threads(unsigned threads);
DVERG_API unsigned default_threads();

}  // namespace dverg
