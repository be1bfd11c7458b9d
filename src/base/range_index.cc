#include "base/range_index.h"

#include "base/radix_sort.h"

namespace dverg {

RangeIndex::RangeIndex(std::span<const Range> ranges, Arena& arena) {
  const std::span<Range> sorted = arena.copy(ranges);
  radix_sort(sorted, [](const Range& range) { return range.begin; });
  // An earlier range that holds an address also holds the start of every range between the two,
  // so following `overlap` from the last start before an address meets all that hold it.
  for (std::uint32_t i = 0; i < sorted.size(); ++i) {
    std::uint32_t overlap = i;
    while (overlap != 0 && sorted[overlap - 1].end <= sorted[i].begin) {
      overlap = sorted[overlap - 1].overlap;
    }
    sorted[i].overlap = overlap;
  }
  ranges_ = sorted;
}

}  // namespace dverg
