// Which of the variables of one name a line means. Debug info gives a block addresses but no lines,
// and the addresses mislead: a name is not declared from the block's start, and a statement that
// needs no instruction stands at one of any other block.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "dverg/line_row.h"
#include "variables/scopes.h"

namespace dverg::variables {

// Calls `visit(row, view)` for the rows of the unit's line table within the range.
void for_each_row(const dwarf::Unit& unit, std::uint64_t begin, std::uint64_t end,
                  const std::function<void(const LineRow&, std::uint32_t)>& visit);

struct PointLine {
  std::uint32_t line = 0;
  bool owns_instruction = true;  // or else the one at its address is another line's
};

// Empty unless a row of the instance's own source starts at the point.
std::optional<PointLine> line_of(const CodePoint& point);

// If the statement at the point was moved ahead of an earlier one: where the order is restored.
std::optional<std::uint64_t> overtakes_until(const CodePoint& point);

// The lines of the instructions of a function or an inlined call.
class BlockLines {
 public:
  enum class Answer : std::uint8_t { no, unknown, yes };

  explicit BlockLines(const dwarf::Entry& instance);

  bool spans(std::uint32_t line) const;
  // Whether the block, which holds the line `first`, goes on to the later line.
  Answer reaches(const dwarf::Entry& block, std::uint32_t first, std::uint32_t line) const;

 private:
  struct Code {
    std::uint64_t address = 0;
    std::uint32_t line = 0;
  };

  std::vector<Code> code_;
};

}  // namespace dverg::variables
