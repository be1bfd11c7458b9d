#include "dwarf/sections.h"

namespace dverg::dwarf {

Sections::Sections(const std::function<const Region&(std::string_view)>& find, bool is_split)
    : is_split_(is_split) {
  static constexpr std::array<std::string_view, section_count> names{
      ".debug_info.dwo",        ".debug_types.dwo",  ".debug_abbrev.dwo",   ".debug_str.dwo",
      ".debug_str_offsets.dwo", ".debug_line.dwo",   ".debug_line_str.dwo", ".debug_addr.dwo",
      ".debug_aranges.dwo",     ".debug_ranges.dwo", ".debug_rnglists.dwo", ".debug_loc.dwo",
      ".debug_loclists.dwo",    ".debug_cu_index",   ".debug_tu_index",
  };
  for (std::size_t i = 0; i < section_count; ++i) {
    regions_[i] = &find(is_split ? names[i] : names[i].substr(0, names[i].rfind(".dwo")));
  }
}

}  // namespace dverg::dwarf
