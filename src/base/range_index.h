#pragma once

#include <cstdint>
#include <span>

#include "base/arena.h"
#include "base/search.h"

namespace dverg {

// Finds the ranges that hold an address. They may nest, overlap and repeat.
class RangeIndex {
 public:
  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint32_t value = 0;
    std::uint32_t overlap = 0;  // set by the index: 1 + the last earlier range that holds `begin`
  };

  RangeIndex() = default;
  RangeIndex(std::span<const Range> ranges, Arena& arena);

  // Later starts come first, and among equal starts the ranges that were given later.
  template <typename Visit>
  void for_each_holding(std::uint64_t address, const Visit& visit) const {
    std::size_t next = count_at_most(ranges_, address, [](const Range& r) { return r.begin; });
    for (; next != 0; next = ranges_[next - 1].overlap) {
      if (address < ranges_[next - 1].end) visit(ranges_[next - 1]);
    }
  }

  // The range that `for_each_holding` would visit first, or null.
  const Range* find(std::uint64_t address) const {
    const Range* first = nullptr;
    for_each_holding(address, [&](const Range& range) {
      if (first == nullptr) first = &range;
    });
    return first;
  }

  std::span<const Range> ranges() const { return ranges_; }

 private:
  std::span<const Range> ranges_;
};

}  // namespace dverg
