#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/search.h"
#include "elf/file.h"

namespace dverg::elf {

// Where a file has code.
//
// A linker may keep the debug info of a function that it discarded, and set its address to 0, to
// a small number, or to -1 or -2. Indexing such a range would shadow real code near the start of
// a PIE, so every table takes only ranges that start in code.
class CodeMap {
 public:
  explicit CodeMap(const File& file) {
    for (const Section& section : file.sections()) {
      if (section.is_code() && section.size != 0)
        ranges_.push_back({section.address, section.size});
    }
    for (const Segment& segment : file.segments()) {
      if (file.sections().empty() && segment.is_code()) {
        ranges_.push_back({segment.address, segment.memory_size});
      }
    }
    std::ranges::sort(ranges_, {}, &Range::begin);
    if (!ranges_.empty()) largest_ = std::ranges::max(ranges_, {}, &Range::size);
  }

  bool holds(std::uint64_t address) const {
    if (address - largest_.begin < largest_.size) [[likely]]
      return true;
    const std::size_t count =
        count_at_most(std::span(ranges_), address, [](const Range& range) { return range.begin; });
    return count != 0 && address - ranges_[count - 1].begin < ranges_[count - 1].size;
  }

 private:
  struct Range {
    std::uint64_t begin;
    std::uint64_t size;
  };
  std::vector<Range> ranges_;
  Range largest_{};
};

}  // namespace dverg::elf
