#pragma once

#include <string>

#include "base/bytes.h"

namespace dverg::module {

// Fetches a debug file from the servers in DEBUGINFOD_URLS into the user's cache, and returns its
// path there. Throws `Error` with the cause if there is none.
std::string fetch_debug_file(Bytes build_id);

}  // namespace dverg::module
