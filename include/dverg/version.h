#pragma once

#include <string_view>

namespace dverg {

// "MAJOR.MINOR.PATCH"
std::string_view version();

}  // namespace dverg
