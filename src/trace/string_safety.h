// A uprobe's record is built in one page, and no fetch can limit the length of a string, which may
// fill that page alone. A kernel with the fix for CVE-2024-50067 cuts the strings, and logs one
// warning. Any other writes past the page.
#pragma once

#include <string_view>

namespace dverg::trace {

// By what `uname -r` and `uname -v` print. False where they do not tell.
bool cuts_long_records(std::string_view release, std::string_view version);

// Whether the running kernel survives any string in a uprobe.
bool survives_long_records();

}  // namespace dverg::trace
