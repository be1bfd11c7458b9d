#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "base/region.h"

namespace dverg::dwarf {

enum class SectionId : std::uint8_t {
  info,
  types,
  abbrev,
  str,
  str_offsets,
  line,
  line_str,
  addr,
  aranges,
  ranges,
  rnglists,
  loc,
  loclists,
  cu_index,
  tu_index,
};
inline constexpr std::size_t section_count = static_cast<std::size_t>(SectionId::tu_index) + 1;

// The DWARF sections of one file. One that the file lacks is empty.
class Sections {
 public:
  // A split file (.dwo, .dwp) has sections whose names end in ".dwo".
  Sections(const std::function<const Region&(std::string_view name)>& find, bool is_split);

  const Region& operator[](SectionId id) const { return *regions_[static_cast<std::size_t>(id)]; }
  bool is_split() const { return is_split_; }

 private:
  std::array<const Region*, section_count> regions_{};
  bool is_split_;
};

}  // namespace dverg::dwarf
