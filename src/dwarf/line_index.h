// Finds the row for an address without storing the rows. One run of the line program keeps every
// few rows as a checkpoint, and a look-up resumes the program from the nearest. That takes a small
// part of the memory, whose first touch is what a full table would mostly pay for.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/range_index.h"
#include "dwarf/context.h"
#include "dwarf/line_program.h"

namespace dverg::dwarf {

class LineIndex {
 public:
  struct Checkpoint {
    std::uint64_t address;
    std::uint32_t program_offset;
    std::uint32_t file;
    std::uint32_t line;
    std::uint32_t column;
    std::uint32_t discriminator;
    bool is_statement;
    bool prologue_end;
    bool epilogue_begin;
  };
  // The checkpoints of one run of rising addresses. The first is its first row.
  using Sequence = std::span<const Checkpoint>;

  // A null program gives an empty index.
  LineIndex(const LineProgram* program, const Context& context);

  // Several sequences hold an address where the linker folded identical functions.
  template <typename Visit>
  void for_each_sequence_holding(std::uint64_t address, const Visit& visit) const {
    ranges_.for_each_holding(address, [&](const RangeIndex::Range& range) {
      visit(checkpoints_.subspan(starts_[range.value],
                                 starts_[range.value + 1] - starts_[range.value]));
    });
  }
  // The last row at or before the address. Its flags are not set.
  LineRow row_at(Sequence sequence, std::uint64_t address) const;
  // Calls `visit(row, view)` for the sequence's rows from the first at or after the address, while
  // it returns true. A row's view counts the rows before it at its address.
  void run_from(Sequence sequence, std::uint64_t address,
                const std::function<bool(const LineRow& row, std::uint32_t view)>& visit) const;

  const RangeIndex& ranges() const { return ranges_; }

 private:
  const LineProgram* program_;
  RangeIndex ranges_;
  std::span<const Checkpoint> checkpoints_;
  std::span<const std::uint32_t> starts_;  // of each sequence's checkpoints, and their end
};

}  // namespace dverg::dwarf
