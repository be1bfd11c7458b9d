#pragma once

#include <string>

#include "elf/file.h"

namespace dverg::module {

// Throws `Error` unless the file has this build id, in lower-case hex. Any will do if it is empty.
void check_build_id(const elf::File& file, const std::string& build_id);

}  // namespace dverg::module
