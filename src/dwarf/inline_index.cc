#include "dwarf/inline_index.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <vector>

#include "dwarf/limits.h"
#include "dwarf/ranges.h"

namespace dverg::dwarf {

InlineIndex::InlineIndex(const Entry& function) {
  struct Enclosing {
    unsigned depth;
    std::uint32_t call;
  };
  absl::InlinedVector<Enclosing, 32> enclosing{{0, 0}};
  absl::InlinedVector<Call, 256> calls;
  absl::InlinedVector<CallRange, 1024> call_ranges;
  std::vector<Range> ranges;

  for (Walker walker(function); walker.next();) {
    while (enclosing.back().depth >= walker.depth()) enclosing.pop_back();
    const Tag tag = walker.abbreviation().tag;
    if (tag != Tag::inlined_subroutine) {
      // A nested function has an index of its own. Others are skipped only where that is quicker.
      const bool is_block =
          tag == Tag::lexical_block || tag == Tag::try_block || tag == Tag::catch_block;
      if (tag == Tag::subprogram || (!is_block && walker.abbreviation().has_sibling)) {
        walker.skip_children();
      }
      continue;
    }
    const Entry call = walker.entry();
    if (enclosing.size() > limits::inline_depth)
      call.fail(ErrorCode::limit, "inlined calls nest too deeply");
    ranges.clear();
    append_code_ranges(call, ranges);
    for (const Range& range : ranges) {
      const std::uint64_t size = std::min<std::uint64_t>(range.end - range.begin, 0xffff'ffff);
      call_ranges.push_back({range.begin, static_cast<std::uint32_t>(size),
                             static_cast<std::uint32_t>(calls.size())});
    }
    calls.push_back({call.offset_in_unit(), enclosing.back().call});
    enclosing.push_back({walker.depth(), static_cast<std::uint32_t>(calls.size())});
  }
  if (call_ranges.empty()) return;

  Arena& arena = function.unit().context().arena();
  calls_ = arena.copy(calls);
  ranges_ = arena.copy(call_ranges);
  const std::span blocks = arena.make_array<Bounds>((ranges_.size() + block_size - 1) / block_size);
  std::ranges::fill(blocks, Bounds{~std::uint64_t{0}, 0});
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    Bounds& block = blocks[i / block_size];
    block.begin = std::min(block.begin, ranges_[i].begin);
    block.end = std::max(block.end, ranges_[i].begin + ranges_[i].size);
  }
  blocks_ = blocks;
}

const InlineIndex::Call* InlineIndex::innermost(std::uint64_t address) const {
  for (std::size_t block = blocks_.size(); block-- != 0;) {
    if (address - blocks_[block].begin >= blocks_[block].end - blocks_[block].begin) continue;
    const std::size_t first = block * block_size;
    for (std::size_t i = std::min(first + block_size, ranges_.size()); i-- != first;) {
      if (address - ranges_[i].begin < ranges_[i].size) return &calls_[ranges_[i].call];
    }
  }
  return nullptr;
}

}  // namespace dverg::dwarf
