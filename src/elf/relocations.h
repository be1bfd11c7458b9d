// In a relocatable file, debug sections hold zeros where addresses and offsets belong, and
// relocations say what to put there.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "elf/file.h"

namespace dverg::elf {

struct Relocation {
  std::uint64_t offset = 0;
  std::uint32_t type = 0;
  std::uint32_t symbol = 0;
  std::int64_t addend = 0;
  bool has_addend = false;  // if not, it is stored at the place
};

inline bool holds_relocations(const Section& section) {
  return section.type == SHT_RELA || section.type == SHT_REL;
}
std::vector<Relocation> read_relocations(const File& file, const Section& table);

bool needs_relocation(const File& file, const Section& section);
void relocate(const File& file, const Section& section, std::span<std::uint8_t> contents);

inline constexpr std::uint64_t undefined_room = 0x4000;

// The symbol that relocated code means by an address that lies in no section, if any.
std::string_view undefined_symbol_at(const File& file, std::uint64_t address);

}  // namespace dverg::elf
