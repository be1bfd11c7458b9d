// The table of a function's exception handlers (its LSDA), in the form that the personality
// routines of C++, C and Rust share.
#pragma once

#include <cstdint>
#include <vector>

#include "dwarf/frame_section.h"
#include "elf/file.h"

namespace dverg::dwarf {

// Where control lands if a call within the range throws.
struct LandingPad {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t address = 0;
};

// Throws `Error` if the table is malformed.
std::vector<LandingPad> read_landing_pads(const elf::File& binary, const FrameEntry& entry);

}  // namespace dverg::dwarf
