// Whether the library maps the files that it reads, or copies them into memory.
//
// Mapping is quickest. But if a mapped file is cut short, as `cp` does to the file that it writes
// over, the next read of it raises SIGBUS, and the library installs no signal handler. A copy keeps
// its answers whatever becomes of the file.
//
// Ownership: the setting belongs to the process.
// Threads: both functions may be called from any thread at any time.
#pragma once

#include "dverg/export.h"

namespace dverg {

// Off by default. It applies to the files that are opened from then on.
DVERG_API void set_copies_files(bool copies);
DVERG_API bool copies_files();

}  // namespace dverg
