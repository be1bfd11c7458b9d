// Rules out units without opening them. An entry holds its name, or the name's offset in a string
// section, or an index into the unit's table of such offsets. So a unit in which none of these
// occurs has no entry of that name, and searching bytes is several times quicker than reading
// entries.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dwarf/file.h"

namespace dverg::dwarf {

// It passes whatever it is unsure of. Any thread may use it.
class NameFilter {
 public:
  // It is for names that end with one of `stems`, alone or after "::", but for template arguments.
  // Without stems, or with an empty one, it passes everything.
  NameFilter(const File& file, std::span<const std::string> stems);

  // False only if no entry of the unit has such a name, or takes it from another unit.
  // Throws `Error` if the unit is damaged.
  bool passes(const UnitSlot& slot) const;
  // False only if this value of a DW_AT_name is no such name.
  bool passes(const Unit& unit, const Value& name) const;

 private:
  bool find_strings(SectionId section, std::vector<std::uint64_t>& offsets) const;
  bool indexes_a_string(const UnitSlot& slot) const;

  const File* file_;
  std::vector<std::string> stems_;
  std::vector<std::uint64_t> strings_;  // sorted offsets in .debug_str
  std::vector<std::string> needles_;    // the offsets in either string section, as units hold them
  std::vector<std::uint64_t> indexed_;  // sorted places in .debug_str_offsets that hold a needle
  bool knows_strings_ = false;
  bool knows_units_ = false;
};

}  // namespace dverg::dwarf
