#include "probe/markers.h"

#include "base/cursor.h"
#include "elf/notes.h"

namespace dverg::probe {

std::vector<Marker> read_markers(const elf::File& binary) {
  constexpr std::uint32_t marker_note = 3;
  const elf::Section* base = binary.find_section(".stapsdt.base");
  std::vector<Marker> markers;
  for (const elf::Note& note : elf::read_notes(binary)) {
    if (note.owner != "stapsdt" || note.type != marker_note) continue;
    Cursor data(binary.whole(), note.data);
    const std::uint64_t address = data.number(binary.address_size());
    // A tool that moves the code leaves the notes alone, so each says where one section was.
    const std::uint64_t stated_base = data.number(binary.address_size());
    const std::uint64_t shift = base != nullptr ? base->address - stated_base : 0;
    const std::uint64_t semaphore = data.number(binary.address_size());
    markers.push_back({.provider = data.string(),
                       .name = data.string(),
                       .arguments = data.string(),
                       .address = address + shift,
                       .semaphore = semaphore != 0 ? semaphore + shift : 0});
  }
  return markers;
}

}  // namespace dverg::probe
