#pragma once

#include <vector>

#include "elf/file.h"
#include "probe/site.h"

namespace dverg::probe {

// In the order of their notes. Throws `Error` if one is cut short.
std::vector<Marker> read_markers(const elf::File& binary);

}  // namespace dverg::probe
