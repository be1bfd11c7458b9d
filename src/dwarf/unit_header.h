#pragma once

#include <cstdint>
#include <optional>

#include "dwarf/form.h"
#include "dwarf/sections.h"

namespace dverg::dwarf {

struct UnitHeader {
  SectionId section = SectionId::info;
  UnitType type = UnitType::compile;
  Encoding encoding;
  std::uint64_t offset = 0;
  std::uint64_t root_offset = 0;  // in the section
  std::uint64_t end = 0;
  std::uint64_t abbreviations_offset = 0;
  std::optional<std::uint64_t> id;  // a type's signature, or what ties a skeleton to its split unit
  std::uint64_t type_offset = 0;    // in the unit

  bool is_type_unit() const { return type == UnitType::type || type == UnitType::split_type; }
};

// Of a compressed section this inflates only the header. Throws `Error` if it makes no sense.
UnitHeader read_unit_header(const Sections& sections, SectionId section, std::uint64_t offset);

// Where the units go on after damage: the first offset from `offset` on with a sensible header
// that is followed by another, or by the end. The section's size if there is none.
std::uint64_t find_unit_header(const Sections& sections, SectionId section, std::uint64_t offset);

}  // namespace dverg::dwarf
