// The floating-point and vector registers, by DWARF's numbers and the ELF machine.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "dverg/thread_state.h"

namespace dverg::locals {

bool is_wide(std::uint16_t machine, std::uint64_t number);
bool is_x87(std::uint16_t machine, std::uint64_t number);

// As much of the register as `state` has, which is an `ExtraRegisters::floating`.
std::vector<std::uint8_t> wide_register(std::uint16_t machine, Bytes state, std::uint64_t number);

// That of the code which a signal interrupted, from the registers with which its handler returns.
// Empty if it is not known.
std::vector<std::uint8_t> interrupted_state(const Registers& at_return, const Memory& memory);

}  // namespace dverg::locals
