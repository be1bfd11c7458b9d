// A tracer reads a function's arguments from where its prototype puts them. A compiler that sees
// all the callers may pass them otherwise.
#pragma once

#include <cstdint>
#include <span>

#include "dwarf/entry.h"

namespace dverg::btf {

// Whether the entry, which has code, shows that its parameters were reordered, that some were
// dropped from a changed convention, or that one is in another register than `registers` has for
// its position. Throws `Error` for damage.
bool has_moved_arguments(const dwarf::Entry& function, std::span<const std::uint8_t> registers);

}  // namespace dverg::btf
