#pragma once

#include <cstddef>
#include <string_view>

namespace dverg {

// As `text.find(needle, from)`, but at the speed of memory however common the needle's first byte
// is. The needle must be short, as the worst case compares all of it at each place.
std::size_t find_bytes(std::string_view text, std::string_view needle, std::size_t from = 0);

}  // namespace dverg
