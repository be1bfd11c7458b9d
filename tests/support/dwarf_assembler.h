// Turns declared trees into DWARF sections, which a test may damage before it links them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/dwarf_tree.h"
#include "support/elf_writer.h"

namespace dverg::test {

inline constexpr CodeRange default_code{0x1000, 0x2000};

struct Dwarf {
  // Where a unit's part of each section starts.
  struct UnitOffsets {
    std::uint64_t info = 0;
    std::uint64_t abbrev = 0;
    std::uint64_t line = 0;
    std::uint64_t aranges = 0;
  };

  Target target{};
  std::map<std::string, std::string> sections{};
  std::vector<UnitOffsets> units{};
  std::map<std::string, std::uint64_t> labels{};  // offsets in .debug_info

  void overwrite(const std::string& section, std::uint64_t offset, std::uint64_t value,
                 unsigned size);
  ElfWriter link(CodeRange code = default_code, Compression compression = Compression::none) const;
};

Dwarf assemble(const std::vector<UnitTree>& units, Target target = {});

}  // namespace dverg::test
