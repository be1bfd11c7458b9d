// A program that uses a shared library's variable often gets a copy of it, and then the library's
// own is dead. The library finds the live one through a slot of its global offset table.
#pragma once

#include <cstdint>
#include <optional>

#include "elf/file.h"

namespace dverg::elf {

struct IndirectData {
  std::uint64_t slot = 0;    // holds the address of the live variable
  std::uint64_t offset = 0;  // into the variable
};

// Empty if the file does not reach the data at this address through a slot.
std::optional<IndirectData> find_indirect_data(const File& file, std::uint64_t address);

}  // namespace dverg::elf
