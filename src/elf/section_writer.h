// Adds a section to an ELF file.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "elf/file.h"

namespace dverg::elf {

// Passes to `write`, piece by piece, a copy of the file whose section `name` has these contents and
// is not loaded. No other section moves or changes its index. The contents, the section names and
// the section headers go to the end, in place of their old selves if those were there.
//
// Throws `Error`, before it writes anything, if the old section is loaded or has relocations, or
// if the file ends in data that belongs to no section, such as a signature.
void copy_with_section(const File& file, std::string_view name, std::string_view contents,
                       const std::function<void(std::string_view)>& write);

struct NewSection {
  std::string_view name;
  std::string_view contents;
  // If set, an old section that is loaded is no error: it stays, under this name.
  std::string_view name_for_loaded{};
};

// The same for one or more, of different names.
void copy_with_sections(const File& file, std::span<const NewSection> sections,
                        const std::function<void(std::string_view)>& write);

}  // namespace dverg::elf
