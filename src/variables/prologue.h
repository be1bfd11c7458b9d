#pragma once

#include <cstdint>

#include "dwarf/entry.h"

namespace dverg::variables {

// Where a function or an inlined call is entered: not its lowest address, if it has a cold part.
// Empty if it has no code.
std::optional<std::uint64_t> entry_address(const dwarf::Entry& instance);

// Where the function's frame is set up and its parameters are stored, as far as the line table
// tells. The entry address if it does not. The function must have code.
std::uint64_t address_after_prologue(const dwarf::Entry& function);

// The first address from this one on at which a statement starts, or else where the code ends.
std::uint64_t next_statement(const dwarf::Unit& unit, std::uint64_t address);

}  // namespace dverg::variables
