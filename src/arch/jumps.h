#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace dverg::arch {

// Whether the code may hold a direct jump to `target`, which counts from its first byte. It errs
// towards yes: for bytes that only look like a jump, and for a machine that dverg does not know.
bool may_jump_to(std::uint16_t elf_machine, Bytes code, std::int64_t target);

}  // namespace dverg::arch
