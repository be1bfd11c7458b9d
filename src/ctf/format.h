// The numbers of the format. Where its specification and libctf disagree, these follow libctf.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "types/graph.h"
#include "types/pointer_size.h"

namespace dverg::ctf {

inline constexpr std::uint16_t dictionary_magic = 0xdff2;
inline constexpr std::uint8_t version_3 = 4;
inline constexpr std::size_t header_size = 52;

namespace flag {
inline constexpr std::uint8_t compressed = 1;
inline constexpr std::uint8_t typed_functions = 2;  // without it, their table has an older layout
inline constexpr std::uint8_t sorted_indexes = 4;
inline constexpr std::uint8_t dynamic_symbols = 8;  // .dynsym and .dynstr, not .symtab and .strtab
inline constexpr std::uint8_t all = 0x1f;
}  // namespace flag

// What follows the header, in order. Each part ends where the next begins.
namespace part {
enum Part : std::uint8_t {
  labels,
  data_types,
  function_types,
  data_names,
  function_names,
  variables,
  records,
  strings,
  count,
};
}  // namespace part

// A name with this bit is in the ELF file's string table.
inline constexpr std::uint32_t external_name = 0x8000'0000;

// A record is three words: name, info, and size or type. Its kind says what follows those.
inline constexpr unsigned kind_shift = 26;
inline constexpr std::uint32_t root_bit = 1U << 25;
inline constexpr std::uint32_t most_members = 0xff'ffff;
inline constexpr std::uint32_t long_size = 0xffff'ffff;  // the size follows in two words
// From this size on, a struct's members have offsets of two words.
inline constexpr std::uint64_t large_struct = std::uint64_t{1} << 29;

// By their numbers.
inline constexpr std::array kinds{
    types::Kind::unknown, types::Kind::integer,   types::Kind::floating, types::Kind::pointer,
    types::Kind::array,   types::Kind::function,  types::Kind::struct_,  types::Kind::union_,
    types::Kind::enum_,   types::Kind::forward,   types::Kind::typedef_, types::Kind::volatile_,
    types::Kind::const_,  types::Kind::restrict_, types::Kind::slice,
};

inline constexpr std::uint32_t signed_integer = 1;
inline constexpr std::uint32_t char_integer = 2;
inline constexpr std::uint32_t bool_integer = 4;

// An archive is little-endian, whatever its members are.
inline constexpr std::uint64_t archive_magic = 0x8b47'f2a4'd762'3eeb;
inline constexpr std::size_t archive_header_size = 40;
inline constexpr std::uint64_t model_ilp32 = 1;
inline constexpr std::uint64_t model_lp64 = 2;

}  // namespace dverg::ctf
