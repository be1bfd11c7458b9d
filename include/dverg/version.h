#pragma once

#include <string_view>

#include "dverg/export.h"

namespace dverg {

// "MAJOR.MINOR.PATCH"
DVERG_API std::string_view version();

}  // namespace dverg
