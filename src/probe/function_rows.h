// One function's statements as the line table marks them, and the inlined calls that they lie in.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "dverg/line_row.h"
#include "dverg/location.h"
#include "dwarf/ranges.h"
#include "variables/block_lines.h"

namespace dverg::probe {

// The function, or a call that is inlined into it.
struct Instance {
  dwarf::Entry entry;
  std::size_t caller;  // the function is its own
  std::vector<dwarf::Range> ranges;
  std::optional<variables::CodePoint> start;
  SourceLine declaration;
};

struct Row {
  dwarf::Moment moment;
  SourceLine source;
  std::uint32_t column = 0;
};

// What a compiler means by a row.
enum class Marking : std::uint8_t {
  // Only that the line has changed.
  lines,
  // Optimizing clang, from version 22: code for one of a statement's effects begins, such as a
  // store
  // or a branch. Each copy of that has a row.
  effects,
  // Optimizing gcc: a statement begins. Each copy has a row, in the order of the source.
  statements,
};

// For one thread.
class FunctionRows {
 public:
  explicit FunctionRows(const dwarf::Entry& function);

  const dwarf::Entry& function() const { return function_; }
  Marking marking() const { return marking_; }
  // By rising moment.
  std::span<const Row> rows() const { return rows_; }
  // The function, then its inlined calls, callers first.
  std::span<const Instance> instances() const;
  // The instance in whose source one of `rows()` lies.
  std::size_t owner(const Row& row) const;
  // Whether `inner` is `outer`, or is inlined into it.
  bool encloses(std::size_t outer, std::size_t inner) const;

 private:
  dwarf::Entry function_;
  Marking marking_ = Marking::lines;
  std::vector<Row> rows_;
  mutable std::vector<Instance> instances_;
  mutable std::vector<std::optional<std::size_t>> owners_;
};

using variables::for_each_row;

}  // namespace dverg::probe
