#pragma once

#include <cstdint>
#include <span>

#include "base/lazy.h"
#include "base/range_index.h"
#include "dwarf/inline_index.h"

namespace dverg::dwarf {

// The functions of a unit that have code, by address.
class FunctionIndex {
 public:
  struct Function {
    std::uint64_t entry_address = 0;  // not the lowest, if the function has a cold part
    std::uint32_t offset = 0;         // of its entry, in the unit
    LazyPointer<InlineIndex> inlines;
  };

  explicit FunctionIndex(const Unit& unit);

  // In the order of their entries.
  std::span<const Function> functions() const { return functions_; }

  // Several hold an address where the linker folded identical ones. This is the first, or null.
  // One that starts inside another's code beats it.
  const Function* find(std::uint64_t address) const {
    const RangeIndex::Range* best = nullptr;
    ranges_.for_each_holding(address, [&](const RangeIndex::Range& range) {
      if (best == nullptr || range.begin == best->begin) best = &range;
    });
    return best != nullptr ? &functions_[best->value] : nullptr;
  }

  const InlineIndex& inlines(const Function& function) const;

 private:
  const Unit* unit_;
  std::span<const Function> functions_;
  RangeIndex ranges_;
};

}  // namespace dverg::dwarf
