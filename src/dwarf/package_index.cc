#include "dwarf/package_index.h"

namespace dverg::dwarf {
namespace {

// Version 2 is GNU's, from before the standard; the two number their columns differently.
std::optional<SectionId> column_section(std::uint32_t column, bool is_gnu) {
  switch (column) {
    case 1:
      return SectionId::info;
    case 2:
      return SectionId::types;
    case 3:
      return SectionId::abbrev;
    case 4:
      return SectionId::line;
    case 5:
      return is_gnu ? SectionId::loc : SectionId::loclists;
    case 6:
      return SectionId::str_offsets;
    case 8:
      return is_gnu ? std::nullopt : std::optional(SectionId::rnglists);
    default:
      return std::nullopt;
  }
}

}  // namespace

PackageIndex::PackageIndex(const Sections& sections) {
  read(sections[SectionId::cu_index]);
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    by_info_offset_.emplace(rows_[row][SectionId::info], row);
  }
  read(sections[SectionId::tu_index]);
}

void PackageIndex::read(const Region& section) {
  if (section.empty()) return;
  Cursor data(section);
  const bool is_gnu = Cursor(data).u32() == 2;
  if (!is_gnu && Cursor(data).u16() != 5) data.fail(ErrorCode::unsupported, "unknown version");
  data.skip(4);
  const std::uint64_t columns = data.u32();
  const std::uint64_t units = data.u32();
  const std::uint64_t slots = data.u32();
  Cursor ids = data.take(slots * 8);
  Cursor row_numbers = data.take(slots * 4);
  const Cursor column_kinds = data.take(columns * 4);
  if (columns == 0) return;

  const std::size_t first_row = rows_.size();
  for (std::uint64_t unit = 0; unit < units; ++unit) {
    Parts& parts = rows_.emplace_back();
    for (Cursor kinds = column_kinds; !kinds.at_end();) {
      const std::uint32_t start = data.u32();
      if (const auto id = column_section(kinds.u32(), is_gnu)) parts[*id] = start;
    }
  }
  while (!ids.at_end()) {
    const std::uint64_t id = ids.u64();
    const std::uint32_t row = row_numbers.u32();
    if (row != 0 && row <= units) by_id_.emplace(id, first_row + row - 1);
  }
}

const PackageIndex::Parts* PackageIndex::find(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &rows_[found->second];
}

const PackageIndex::Parts* PackageIndex::find(const UnitHeader& header) const {
  if (header.id) return find(*header.id);
  // Before DWARF 5 the id is an attribute, and reading that takes the parts.
  const auto found = by_info_offset_.find(static_cast<std::uint32_t>(header.offset));
  return found == by_info_offset_.end() ? nullptr : &rows_[found->second];
}

}  // namespace dverg::dwarf
