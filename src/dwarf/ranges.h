// The addresses of an entry's code: one range, or a list in .debug_ranges or .debug_rnglists.
#pragma once

#include <cstdint>
#include <vector>

#include "dwarf/entry.h"

namespace dverg::dwarf {

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// Appends the ranges in their stated order, in which the first holds the entry point. Empty ones
// are left out, and so are those that the linker discarded.
void append_code_ranges(const Entry& entry, std::vector<Range>& ranges);

inline std::vector<Range> code_ranges(const Entry& entry) {
  std::vector<Range> ranges;
  append_code_ranges(entry, ranges);
  return ranges;
}

}  // namespace dverg::dwarf
