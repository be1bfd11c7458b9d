// Finds the operand of an x86-64 instruction that a trap is about, and what is wrong with it.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/core_file.h"
#include "dverg/crash.h"

namespace dverg::profile {

struct Trap {
  Registers registers;
  std::optional<std::uint64_t> address{};  // of a page fault; a protection fault has none
  bool is_unbacked = false;                // the kernel could not supply the page
};

// Empty unless the registers and the core's memory account for the trap in just one way. The
// description is left empty.
std::optional<Fault> explain_trap(const capture::CoreFile& core, const Trap& trap);

}  // namespace dverg::profile
