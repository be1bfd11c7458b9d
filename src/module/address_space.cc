#include "module/address_space.h"

namespace dverg::module {

void AddressSpaceBuilder::map(Mapping mapping) {
  if (mapping.begin >= mapping.end) return;
  unmap(mapping.begin, mapping.end);
  const std::uint64_t end = mapping.end;
  by_end_.emplace(end, std::move(mapping));
  snapshot_.reset();
}

void AddressSpaceBuilder::unmap(std::uint64_t begin, std::uint64_t end) {
  if (begin >= end) return;
  auto next = by_end_.upper_bound(begin);
  while (next != by_end_.end() && next->second.begin < end) {
    const Mapping old = std::move(next->second);
    next = by_end_.erase(next);
    if (old.begin < begin) by_end_.emplace(begin, Mapping{old.begin, begin, old.offset, old.image});
    if (old.end > end)
      by_end_.emplace(old.end, Mapping{end, old.end, old.offset_of(end), old.image});
    snapshot_.reset();
  }
}

const std::shared_ptr<const AddressSpace>& AddressSpaceBuilder::snapshot() {
  if (!snapshot_) {
    auto space = std::make_shared<AddressSpace>();
    space->mappings_.reserve(by_end_.size());
    for (const auto& [end, mapping] : by_end_) space->mappings_.push_back(mapping);
    snapshot_ = std::move(space);
  }
  return snapshot_;
}

}  // namespace dverg::module
