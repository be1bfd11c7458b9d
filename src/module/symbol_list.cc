#include "module/symbol_list.h"

#include <algorithm>

namespace dverg::module {

SymbolList::SymbolList(std::span<const Entry> entries) {
  std::vector<RangeIndex::Range> ranges;
  for (const Entry& entry : entries) {
    const std::uint64_t end = entry.address + std::min(entry.size, ~entry.address);
    ranges.push_back({entry.address, end, static_cast<std::uint32_t>(entries_.size())});
    entries_.push_back({entry.address, entry.size, arena_.copy_text(entry.name)});
  }
  ranges_ = RangeIndex(ranges, arena_);
}

const SymbolList::Entry* SymbolList::at(std::uint64_t address) const {
  const Entry* latest = nullptr;
  ranges_.for_each_holding(address, [&](const RangeIndex::Range& range) {
    if (latest == nullptr || latest < &entries_[range.value]) latest = &entries_[range.value];
  });
  return latest;
}

}  // namespace dverg::module
