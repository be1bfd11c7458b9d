// Calls to other modules go through stubs in the procedure linkage table, which have no symbols.
// A stub jumps through a slot, and the relocation of that slot names the function.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "elf/file.h"

namespace dverg::elf {

struct PltStub {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string_view target;
  std::uint64_t resolver = 0;  // in place of `target`, for an indirect function of this file
};

// A word that the loader fills.
struct ImportSlot {
  std::uint64_t address = 0;
  std::string_view target;
  std::uint64_t resolver = 0;  // the relocation's addend, if it names no symbol
  std::uint32_t type = 0;      // of the relocation
};

// By address.
std::vector<ImportSlot> read_import_slots(const File& file);
bool holds_plt_stubs(const Section& section);
std::vector<PltStub> read_plt_stubs(const File& file);

}  // namespace dverg::elf
