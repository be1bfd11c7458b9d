// Names for code that is in no ELF file at hand: a JIT compiler's perf map, the kernel's kallsyms.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/range_index.h"

namespace dverg::module {

// All methods may be called from any thread.
class SymbolList {
 public:
  struct Entry {
    std::uint64_t address = 0;  // in the process
    std::uint64_t size = 0;
    std::string_view name;
  };

  // Copies the names. Where entries overlap, the later one wins, as a JIT compiler reuses memory.
  explicit SymbolList(std::span<const Entry> entries);

  // Null if none holds the address.
  const Entry* at(std::uint64_t address) const;

 private:
  Arena arena_;
  std::vector<Entry> entries_;
  RangeIndex ranges_;
};

}  // namespace dverg::module
