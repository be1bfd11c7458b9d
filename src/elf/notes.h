#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "elf/file.h"

namespace dverg::elf {

struct Note {
  std::string_view owner;
  std::uint32_t type = 0;
  Bytes data;
};

// From the note sections, or from the segments if there are none. A damaged note ends its list.
std::vector<Note> read_notes(const File& file);

// Empty if the file has none.
Bytes build_id(const File& file);
// The same from bare notes of this machine, as the kernel shows its own.
Bytes build_id_in_notes(Bytes list);

}  // namespace dverg::elf
