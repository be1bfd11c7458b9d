// The version of the library that is running.
//
// Ownership: the text is static.
// Threads: it may be asked from any thread.
#pragma once

#include <string_view>

#include "dverg/export.h"

namespace dverg {

// "MAJOR.MINOR.PATCH"
DVERG_API std::string_view version();

}  // namespace dverg
