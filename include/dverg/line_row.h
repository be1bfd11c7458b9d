// The rows of a line table.
//
// Ownership: a row borrows nothing.
// Threads: it is a plain value.
#pragma once

#include <cstdint>

namespace dverg {

// One row of a line table. It describes the code from its address up to the next row's.
struct LineRow {
  std::uint64_t address = 0;
  std::uint32_t file = 1;
  std::uint32_t line = 1;  // 0 means that the code belongs to no line
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;
  bool is_statement = false;
  bool prologue_end = false;
  bool epilogue_begin = false;
  bool end_sequence = false;  // the address is just past the code of the rows before
};

}  // namespace dverg
