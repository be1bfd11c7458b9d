#include "elf/notes.h"

#include <algorithm>

namespace dverg::elf {
namespace {

// Returns how many bytes it has read.
std::uint64_t read_list(const Region& whole, std::uint64_t offset, std::uint64_t size,
                        std::uint64_t alignment, std::vector<Note>& notes) {
  constexpr std::size_t header_size = 12;
  if (offset > whole.size()) return 0;
  alignment = alignment == 8 ? 8 : 4;
  Cursor list(whole, offset, std::min(size, whole.size() - offset));
  while (list.remaining() >= header_size) {
    const std::uint32_t owner_size = list.u32();
    const std::uint32_t data_size = list.u32();
    const std::uint32_t type = list.u32();
    const std::uint64_t owner_space = align_up(header_size + owner_size, alignment) - header_size;
    if (owner_space + data_size > list.remaining()) break;
    const std::string_view owner = as_text(list.bytes(owner_space).first(owner_size));
    notes.push_back({owner.substr(0, owner.find('\0')), type, list.bytes(data_size)});
    list.skip(std::min(align_up(data_size, alignment) - data_size, list.remaining()));
  }
  return list.offset() - offset;
}

Bytes find_build_id(const std::vector<Note>& notes) {
  for (const Note& note : notes) {
    if (note.type == NT_GNU_BUILD_ID && note.owner == "GNU") return note.data;
  }
  return {};
}

}  // namespace

std::vector<Note> read_notes(const File& file) {
  std::vector<Note> notes;
  // Lists that take more than the file has must overlap.
  std::uint64_t unread = file.whole().size();
  const auto read = [&](std::uint64_t offset, std::uint64_t size, std::uint64_t alignment) {
    unread -= read_list(file.whole(), offset, std::min(size, unread), alignment, notes);
  };
  for (const Section& section : file.sections()) {
    if (section.type == SHT_NOTE) read(section.offset, section.size, section.alignment);
  }
  if (!notes.empty()) return notes;
  for (const Segment& segment : file.segments()) {
    if (segment.type == PT_NOTE) read(segment.offset, segment.file_size, segment.alignment);
  }
  return notes;
}

Bytes build_id(const File& file) { return find_build_id(read_notes(file)); }

Bytes build_id_in_notes(Bytes list) {
  std::vector<Note> notes;
  read_list(Region({}, list, std::endian::native), 0, list.size(), 4, notes);
  return find_build_id(notes);
}

}  // namespace dverg::elf
