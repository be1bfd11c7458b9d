// The layout of an address index. docs/index.md describes it in words.
//
// A file is a header, a body, and a CRC-32C for each page of the body. Offsets count from the start
// of the body. Numbers of fixed size are in the writer's byte order; the others are LEB128.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "dverg/error.h"
#include "dverg/location.h"

namespace dverg::module::index_format {

inline constexpr std::uint64_t magic = 0x7864'6967'7265'7664;  // "dvergidx"
inline constexpr std::uint32_t version = 1;
inline constexpr std::size_t page_size = 4096;

// An array of records that are sorted by their first field, an address.
struct Table {
  std::uint32_t offset = 0;
  std::uint32_t count = 0;
};

struct Header {
  std::uint64_t magic = index_format::magic;
  std::uint32_t version = index_format::version;
  std::uint32_t body_size = 0;
  Table groups{};
  Table variables{};
  std::uint32_t origin = 0;    // which runs to the end of the body
  std::uint32_t checksum = 0;  // of the fields above
};

// A row says what holds from its address up to the next row's. A group is a count, in one byte, and
// that many rows. Each is a byte of flags, then what differs from the row before, then the column.
struct Group {
  std::uint64_t address;
  std::uint32_t rows;
  std::uint32_t chunk;
};
inline constexpr std::size_t rows_per_group = 32;
inline constexpr std::size_t longest_record = 48;  // a row, a scope or a subject

enum RowFlags : std::uint8_t {
  new_scope = 1,
  new_file = 2,
  new_line = 4,
  has_discriminator = 8,
};
// The rest of the byte is the step of the address. The largest value says that the step follows.
inline constexpr unsigned step_shift = 4;
inline constexpr std::uint64_t long_step = 15;

// A row's scope is one of these, or `first_scope` plus an offset in its chunk's scopes. Its file
// counts from 1, and is 0 where there is no line.
enum RowScope : std::uint8_t { no_function, ask_dwarf, first_scope };

// The offsets of what neighbouring groups share. Rows and scopes name files and subjects by their
// numbers in two arrays of offsets, which keeps those numbers short.
//
// A scope is the distance back to its caller's and a subject, then the place of the call. With a
// distance of 0 it is a function, and its entry address follows instead.
struct Chunk {
  std::uint32_t files;
  std::uint32_t subjects;
  std::uint32_t scopes;
};

// What DWARF says of a function, wherever it is inlined. In the file the texts are offsets of
// strings, each of which is a length, the bytes and a NUL.
struct Subject {
  std::string_view linkage{};
  std::string_view bare{};
  std::string_view scoped{};  // only without a linkage name
  SourceLine declared{};
  bool is_cpp = false;  // only for a function that is not inlined
};

struct Variable {
  std::uint64_t address;
  std::uint32_t file;
  std::uint32_t line;
};
inline constexpr std::uint32_t unread_variable = 0xffff'ffff;  // as its file: ask DWARF

// What the answers came from. Each stamp changes whenever the files that it stands for do.
struct Origin {
  std::string maker{};
  std::string dwarf_file{};
  std::string build_id{};
  std::string dwarf_stamp{};
  std::string contents_stamp{};
  std::string companions_stamp{};
  std::vector<std::string> split_files{};  // every path that was tried
  std::vector<Error> warnings{};
};

std::uint32_t checksum(Bytes bytes);

}  // namespace dverg::module::index_format
