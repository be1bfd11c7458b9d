#include "elf/links.h"

#include <isa-l/crc.h>

#include "elf/notes.h"

namespace dverg::elf {
namespace {

// DWARF 5's form of the link. Both files have the section, and a flag tells them apart.
std::optional<AltLink> read_debug_sup(const File& file, bool of_alt_file) {
  const Section* section = file.find_section(".debug_sup");
  if (section == nullptr) return std::nullopt;
  Cursor data(file.contents(*section));
  data.skip(2);  // version
  if ((data.u8() != 0) != of_alt_file) return std::nullopt;
  const std::string_view path = data.string();
  return AltLink{path, data.bytes(data.uleb())};
}

}  // namespace

std::optional<DebugLink> debug_link(const File& file) {
  const Section* section = file.find_section(".gnu_debuglink");
  if (section == nullptr) return std::nullopt;
  Cursor data(file.contents(*section));
  const std::string_view name = data.string();
  data.skip(align_up(data.offset(), 4) - data.offset());
  return DebugLink{name, data.u32()};
}

std::uint32_t debug_link_checksum(const File& file) {
  const Bytes bytes = file.whole().bytes();
  return crc32_gzip_refl(0, bytes.data(), bytes.size());
}

std::optional<AltLink> alt_link(const File& file) {
  const Section* section = file.find_section(".gnu_debugaltlink");
  if (section == nullptr) return read_debug_sup(file, false);
  Cursor data(file.contents(*section));
  const std::string_view path = data.string();
  return AltLink{path, data.rest()};
}

Bytes alt_file_id(const File& file) {
  const std::optional<AltLink> own = read_debug_sup(file, true);
  return own ? own->id : build_id(file);
}

}  // namespace dverg::elf
