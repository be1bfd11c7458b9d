// Declares a line table: its header as fields, and its program opcode by opcode or row by row.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/byte_writer.h"

namespace dverg::test {

class LineOps {
 public:
  struct Row {
    std::uint64_t address = 0;
    std::int64_t line = 1;
    std::uint64_t file = 1;
  };
  LineOps& sequence(const std::vector<Row>& rows, std::uint64_t end);

  LineOps& copy() { return standard(1); }
  LineOps& advance_pc(std::uint64_t steps) { return standard(2, {steps}); }
  LineOps& advance_line(std::int64_t lines);
  LineOps& set_file(std::uint64_t file) { return standard(4, {file}); }
  LineOps& set_column(std::uint64_t column) { return standard(5, {column}); }
  LineOps& negate_stmt() { return standard(6); }
  LineOps& set_basic_block() { return standard(7); }
  LineOps& const_add_pc() { return standard(8); }
  LineOps& fixed_advance_pc(std::uint16_t bytes);
  LineOps& set_prologue_end() { return standard(10); }
  LineOps& set_epilogue_begin() { return standard(11); }
  LineOps& set_isa(std::uint64_t isa) { return standard(12, {isa}); }
  LineOps& special(std::uint8_t opcode) { return standard(opcode); }
  LineOps& end_sequence() { return extended(1, ""); }
  LineOps& set_address(std::uint64_t address);
  LineOps& set_discriminator(std::uint64_t value);

  LineOps& standard(std::uint8_t opcode, const std::vector<std::uint64_t>& operands = {});
  LineOps& extended(std::uint8_t opcode, const std::string& operands);

  void write(ByteWriter& out) const;

 private:
  // The byte order and the size of an address are known only when the table is written.
  std::vector<std::function<void(ByteWriter&)>> steps_;
};

struct LineTable {
  struct File {
    std::string name{};
    std::uint64_t directory = 0;
  };
  // Both are written as they stand: numbered from 0 in DWARF 5, and from 1 before.
  std::vector<std::string> directories{};
  std::vector<File> files{};
  LineOps program{};
  std::uint8_t instruction_size = 1;
  std::int8_t line_base = -5;
  std::uint8_t line_range = 14;
  // Of the standard opcodes. The special ones follow them.
  std::vector<std::uint8_t> operand_counts{0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};

  void write(ByteWriter& section, unsigned version, unsigned offset_size) const;
};

// A table in which file 1 has this name, whatever the version.
LineTable lines_of(const std::string& file, LineOps program = {});

}  // namespace dverg::test
