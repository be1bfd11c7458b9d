// A line table is stored as a program for a small state machine, which emits one row at a time.
// Its header lists the source files.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/lazy.h"
#include "dverg/line_row.h"
#include "dwarf/form.h"

namespace dverg::dwarf {

class Unit;

class LineProgram {
 public:
  LineProgram(const Unit& unit, std::uint64_t offset);

  // File numbers lie below this.
  std::size_t file_count() const { return files_.size(); }
  // With its directories. Empty if there is no such file, as for 0 before DWARF 5.
  std::string_view path(std::uint64_t file) const;

  // A place between two rows from which the program can run.
  struct State {
    LineRow row;
    Cursor rest;
  };
  State start() const { return {{.is_statement = default_is_statement_}, program_}; }
  // `offset` is what `offset_of` gave for the state that emitted `row`.
  State resume(const LineRow& row, std::uint64_t offset) const {
    State state{row, program_};
    state.rest.skip(offset);
    begin_next_row(state.row);
    return state;
  }
  std::uint64_t offset_of(const Cursor& rest) const {
    return rest.position() - program_.position();
  }

  // Calls `visit(const LineRow&, const Cursor& rest)` for each row, while it returns true.
  template <typename Visit>
  [[gnu::always_inline]] void run(State state, const Visit& visit) const;

 private:
  struct SourceFile {
    Value name;
    std::uint64_t directory = 0;
  };
  enum class Opcode : std::uint8_t {
    extended,
    copy,
    advance_pc,
    advance_line,
    set_file,
    set_column,
    negate_stmt,
    set_basic_block,
    const_add_pc,
    fixed_advance_pc,
    set_prologue_end,
    set_epilogue_begin,
  };
  enum class ExtendedOpcode : std::uint8_t {
    end_sequence = 1,
    set_address = 2,
    set_discriminator = 4,
  };

  LineProgram(const Unit& unit, Contribution contribution);
  std::span<const SourceFile> read_table(Cursor& header, Encoding encoding) const;
  std::span<const SourceFile> read_old_table(Cursor& header, bool of_files) const;
  std::string join_path(const SourceFile& file) const;

  // Divides by the line range, which a multiplication does exactly for numbers below 256.
  unsigned address_steps(unsigned adjusted_opcode) const {
    return adjusted_opcode * line_range_reciprocal_ >> 16;
  }
  static void begin_next_row(LineRow& row) {
    row.discriminator = 0;
    row.prologue_end = row.epilogue_begin = false;
  }
  // Returns whether the opcode emits a row.
  [[gnu::always_inline]] bool execute(std::uint8_t opcode, Cursor& rest, LineRow& row) const;

  const Unit* unit_;
  Cursor program_;
  std::uint16_t version_ = 0;
  std::uint8_t instruction_size_ = 0;
  bool default_is_statement_ = false;
  std::int8_t line_base_ = 0;
  std::uint8_t line_range_ = 0;
  std::uint8_t opcode_base_ = 0;
  std::uint32_t line_range_reciprocal_ = 0;
  Bytes operand_counts_;
  std::span<const SourceFile> directories_;
  std::span<const SourceFile> files_;
  std::span<const LazyPointer<std::string_view>> paths_;
};

inline bool LineProgram::execute(std::uint8_t opcode, Cursor& rest, LineRow& row) const {
  // GCC sets the column before nearly every row, and a test predicts better than a jump table.
  if (static_cast<Opcode>(opcode) == Opcode::set_column) {
    row.column = static_cast<std::uint32_t>(rest.uleb());
    return false;
  }
  switch (static_cast<Opcode>(opcode)) {
    case Opcode::copy:
      return true;
    case Opcode::advance_pc:
      row.address += rest.uleb() * instruction_size_;
      break;
    case Opcode::advance_line:
      row.line += static_cast<std::uint32_t>(rest.sleb());
      break;
    case Opcode::set_file:
      row.file = static_cast<std::uint32_t>(rest.uleb());
      break;
    case Opcode::negate_stmt:
      row.is_statement = !row.is_statement;
      break;
    case Opcode::const_add_pc:
      row.address += std::uint64_t{address_steps(255U - opcode_base_)} * instruction_size_;
      break;
    case Opcode::fixed_advance_pc:
      row.address += rest.u16();
      break;
    case Opcode::set_prologue_end:
      row.prologue_end = true;
      break;
    case Opcode::set_epilogue_begin:
      row.epilogue_begin = true;
      break;
    case Opcode::extended: {
      Cursor operation = rest.take(rest.uleb());
      if (operation.at_end()) break;  // padding
      const auto kind = static_cast<ExtendedOpcode>(operation.u8());
      if (kind == ExtendedOpcode::set_discriminator) {
        row.discriminator = static_cast<std::uint32_t>(operation.uleb());
      } else if (kind == ExtendedOpcode::set_address) {
        row.address = operation.number(operation.remaining());
      }
      row.end_sequence = kind == ExtendedOpcode::end_sequence;
      return row.end_sequence;
    }
    default:
      for (unsigned i = 0; i < operand_counts_[opcode - 1U]; ++i) rest.uleb();
  }
  return false;
}

template <typename Visit>
inline void LineProgram::run(State state, const Visit& visit) const {
  Cursor rest = state.rest;
  LineRow row = state.row;
  while (!rest.at_end()) {
    const std::uint8_t opcode = rest.u8();
    if (opcode >= opcode_base_) {
      const unsigned adjusted = opcode - opcode_base_;
      const unsigned steps = address_steps(adjusted);
      row.address += std::uint64_t{steps} * instruction_size_;
      row.line += line_base_ + adjusted - (steps * line_range_);
    } else if (!execute(opcode, rest, row)) {
      continue;
    }
    if (!visit(row, rest)) return;
    if (row.end_sequence) row = start().row;
    begin_next_row(row);
  }
}

}  // namespace dverg::dwarf
