// A program that uses a shared library's variable often gets a copy of it, and then the library's
// own is dead. The library finds the live one through a slot of its global offset table.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "elf/file.h"

namespace dverg::elf {

class IndirectData {
 public:
  struct Place {
    std::uint64_t slot = 0;    // holds the address of the live variable
    std::uint64_t offset = 0;  // into the variable
  };

  explicit IndirectData(const File& file);

  // Empty if the file does not reach the data at this address through a slot.
  std::optional<Place> find(std::uint64_t address) const;

 private:
  struct Variable {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t slot = 0;
  };
  std::vector<Variable> variables_;
};

}  // namespace dverg::elf
