// Locations as people read them.
#pragma once

#include <cstdint>
#include <string>

#include "variables/storage.h"

namespace dverg::variables {

// "rdi", "[rbp-20]", "= rbx+16", "{8 bytes: rdi, 8 bytes: <optimized out>}". `bit_size` is that of
// a bit-field, or 0.
std::string spell(const Storage& storage, unsigned bit_size, std::uint16_t elf_machine);

}  // namespace dverg::variables
