// The pointers of .eh_frame and its header. One byte (DW_EH_PE_*) says how they are stored, and
// what they count from.
#pragma once

#include <cstdint>
#include <optional>

#include "base/cursor.h"
#include "elf/file.h"

namespace dverg::dwarf {

struct PointerEncoding {
  enum class Format : std::uint8_t {
    word,
    uleb,
    u16,
    u32,
    u64,
    signed_word = 8,
    sleb,
    s16,
    s32,
    s64,
  };
  enum class Base : std::uint8_t { none, place, text, data, function, aligned };

  std::uint8_t bits = 0;

  Format format() const { return static_cast<Format>(bits & 0x0f); }
  Base base() const { return static_cast<Base>(bits >> 4 & 7); }
  bool is_indirect() const { return (bits & 0x80) != 0; }
  bool is_omitted() const { return bits == 0xff; }
};

// What the pointers of one section may refer to.
struct PointerReader {
  std::uint64_t section_address = 0;
  std::uint8_t address_size = 8;
  std::optional<std::uint64_t> text{};
  std::optional<std::uint64_t> data{};
  const elf::File* binary = nullptr;  // for indirect pointers

  std::uint64_t last_address() const { return ~std::uint64_t{0} >> (64 - (8 * address_size)); }

  // These throw `Error` for an unknown encoding, and for a base that the section lacks.
  std::uint64_t read(Cursor& cursor, PointerEncoding encoding) const;
  // As stored, without its base.
  std::uint64_t read_number(Cursor& cursor, PointerEncoding::Format format) const;
  void skip(Cursor& cursor, PointerEncoding encoding) const;
  void align(Cursor& cursor) const {
    cursor.skip(-(section_address + cursor.offset()) % address_size);
  }
};

}  // namespace dverg::dwarf
