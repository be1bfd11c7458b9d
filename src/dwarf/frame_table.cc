#include "dwarf/frame_table.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <utility>

namespace dverg::dwarf {

using Range = RangeIndex::Range;

FrameTable::FrameTable(const FrameSection& section, std::optional<FrameHeader> header,
                       Services services)
    : section_(section), header_(std::move(header)), services_(services) {
  if (header_ && header_->size() == 0) header_.reset();
}

std::optional<FrameEntry> FrameTable::find(std::uint64_t address) const {
  std::optional<FrameEntry> found;
  // The header comes first even if there is an index, so that no answer depends on earlier ones.
  if (header_) {
    bool is_settled = false;
    services_.warnings.guard([&] { is_settled = find_by_header(address, found); });
    if (is_settled) return found;
  }
  if (const Range* range = index().find(address)) found = section_.entry_at(range->value);
  return found;
}

bool FrameTable::is_live(const FrameEntry& entry) const {
  return entry.begin != entry.end && services_.code.holds(entry.begin);
}

FrameEntry FrameTable::listed_entry(std::size_t row) const {
  const auto [begin, entry_address] = (*header_)[row];
  const std::uint64_t offset = entry_address - section_.address();
  if (offset < section_.region().size()) {
    const FrameEntry entry = section_.entry_at(offset);
    if (entry.begin == begin) return entry;
  }
  header_->region().fail(ErrorCode::malformed, 0, "the list disagrees with .eh_frame");
}

bool FrameTable::find_by_header(std::uint64_t address, std::optional<FrameEntry>& found) const {
  const std::size_t count = header_->count_at_most(address);
  // The last entry to start may be empty, or lie inside the one before it.
  bool saw_dead_entry = false;
  for (std::size_t back = 1; back <= std::min<std::size_t>(count, 2); ++back) {
    const FrameEntry entry = listed_entry(count - back);
    if (!is_live(entry)) {
      saw_dead_entry = true;
    } else if (entry.covers(address)) {
      found = entry;
      return true;
    }
  }
  if (count < header_->size()) listed_entry(count);
  return !saw_dead_entry && header_is_complete_.get([&] { return lists_every_entry(); });
}

// It reads only the lengths of the entries, and sorts and allocates nothing.
bool FrameTable::lists_every_entry() const {
  const absl::Hash<std::uint64_t> hash;
  std::uint64_t checksum = 0;
  std::uint64_t previous = 0;
  for (std::size_t i = 0; i < header_->size(); ++i) {
    const FrameHeader::Row row = (*header_)[i];
    if (row.begin < std::exchange(previous, row.begin)) {
      header_->region().fail(ErrorCode::malformed, 0, "the list is not sorted");
    }
    checksum += hash(row.entry_address - section_.address());
  }
  std::size_t count = 0;
  section_.for_each_offset([&](std::uint64_t offset) {
    checksum -= hash(offset);
    ++count;
  });
  return count == header_->size() && checksum == 0;
}

const RangeIndex& FrameTable::index() const {
  return index_.get([&] { return RangeIndex(read_ranges(), services_.arena); });
}

std::vector<Range> FrameTable::read_ranges() const {
  std::vector<Range> ranges;
  const auto add = [&](const FrameEntry& entry) {
    if (entry.offset > UINT32_MAX) {
      section_.region().fail(ErrorCode::limit, UINT32_MAX, "the section is larger than 4 GiB");
    }
    if (is_live(entry)) {
      ranges.push_back({entry.begin, entry.end, static_cast<std::uint32_t>(entry.offset)});
    }
  };
  Warnings& warnings = services_.warnings;
  std::optional<CommonFrameEntry> common;
  bool is_damaged = false;
  const auto read = [&](std::uint64_t offset) {
    is_damaged |= !warnings.guard([&] {
      const FrameEntry entry = section_.entry_at(offset, common ? &*common : nullptr);
      common = entry.common;
      add(entry);
    });
  };
  if (!warnings.guard([&] { section_.for_each_offset(read); })) is_damaged = true;
  if (!header_ || (!is_damaged && ranges.size() >= header_->size())) return ranges;

  // A wrong length hides the entries after it, but the header still leads to them.
  for (std::size_t row = 0; row < header_->size(); ++row) {
    warnings.guard([&] { add(listed_entry(row)); });
  }
  std::ranges::sort(ranges, {}, &Range::value);
  ranges.erase(std::ranges::unique(ranges, {}, &Range::value).begin(), ranges.end());
  return ranges;
}

}  // namespace dverg::dwarf
